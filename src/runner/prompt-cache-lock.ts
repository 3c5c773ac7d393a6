/** A prompt cache entry expires five minutes after its last use. */
const WARM_DURATION_MS = 4 * 60_000;

export interface Lease {
  /** Records that the response has begun, so that other requests can read the cache entry. Releases the lease. */
  markWarm(): void;
  /** If the prefix is still cold, the next waiting request acquires the lease. */
  release(): void;
}

/** Concurrent requests with the same cold prefix all pay to write the prompt cache, so only one is sent at first. */
export class PromptCacheLock {
  readonly #warmUntil = new Map<string, number>();
  readonly #activeLeases = new Map<string, Promise<void>>();

  async acquireLease(prefix: string): Promise<Lease> {
    while (this.#activeLeases.has(prefix)) await this.#activeLeases.get(prefix);
    const { promise, resolve } = Promise.withResolvers<void>();
    if (performance.now() >= (this.#warmUntil.get(prefix) ?? 0)) this.#activeLeases.set(prefix, promise);
    const release = () => {
      if (this.#activeLeases.get(prefix) === promise) this.#activeLeases.delete(prefix);
      resolve();
    };
    const markWarm = () => {
      this.#warmUntil.set(prefix, performance.now() + WARM_DURATION_MS);
      release();
    };
    return { release, markWarm };
  }
}
