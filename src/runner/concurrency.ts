import { availableParallelism } from 'node:os';
import PQueue from 'p-queue';

const INITIAL_LIMIT = 16;
const MAX_LIMIT = 48;
const MAX_PRESPAWNED_PROCESSES = 16;
/** macOS counts its file cache as used memory, so it can report almost none as available. */
const MIN_PROCESS_MEMORY_MEGABYTES = 400;
const BACKOFF_INTERVAL_MS = 2000;

/**
 * Limits the number of concurrent model requests. The limit grows with each response, up to what memory allows, and is
 * halved when the provider throttles. Further processes are spawned in advance, so that no request waits for one.
 */
export class ConcurrencyController {
  readonly processQueue = new PQueue();
  readonly spawnQueue = new PQueue({ concurrency: availableParallelism() });
  readonly requestQueue = new PQueue();
  readonly #maxProcessCount: number;
  readonly #maxLimit: number;
  #limit = 1;
  #lastBackoffTime: number | undefined;

  constructor(numWorkers?: number, processMemoryMegabytes = 100) {
    const countProcesses = (megabytes: number) => Math.floor(megabytes / processMemoryMegabytes);
    this.#maxProcessCount = Math.max(2, countProcesses(process.availableMemory() / 2 / 2 ** 20));
    this.#maxLimit =
      numWorkers ?? Math.min(MAX_LIMIT, Math.max(countProcesses(MIN_PROCESS_MEMORY_MEGABYTES), this.#maxProcessCount));
    this.#setLimit(numWorkers ?? INITIAL_LIMIT);
  }

  recordResponse(): void {
    this.#setLimit(this.#limit + (this.#lastBackoffTime === undefined ? 1 : 1 / this.#limit));
  }

  recordThrottling(now = performance.now()): void {
    // Requests that are throttled together count as one signal.
    if (this.#lastBackoffTime !== undefined && now - this.#lastBackoffTime < BACKOFF_INTERVAL_MS) return;
    this.#lastBackoffTime = now;
    this.#setLimit(this.#limit / 2);
  }

  #setLimit(limit: number): void {
    this.#limit = Math.min(this.#maxLimit, Math.max(1, limit));
    const requestCount = Math.floor(this.#limit);
    const prespawnedCount = Math.min(requestCount + 2, MAX_PRESPAWNED_PROCESSES, this.#maxProcessCount - requestCount);
    this.requestQueue.concurrency = requestCount;
    this.processQueue.concurrency = requestCount + Math.max(0, prespawnedCount);
  }
}
