import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { CacheKey } from './job.ts';

const RECORD_VERSION = 1;
const RECORD_TTL_MS = 7 * 24 * 3_600_000;
const CACHE_FILE_NAME = /^[0-9a-f]{32}\.jsonl$/;
/** Keys are hashes, so they need no JSON escapes and end within `KEY_SEARCH_BYTES` of the start of a record. */
const KEY_PATTERN = /"key":"([^"]*)"/;
const KEY_SEARCH_BYTES = 100;

/** A file can hold many records that the command does not need, so each is parsed on its first lookup. */
interface CacheFile {
  values: Map<string, unknown>;
  bytes: Buffer;
  offsetsByKey: Map<string | undefined, number[]>;
}

function findLineEnd(bytes: Buffer, start: number): number {
  const end = bytes.indexOf(0x0a, start);
  return end < 0 ? bytes.length : end;
}

function* listLineOffsets(bytes: Buffer): Generator<number> {
  for (let start = 0; start < bytes.length; start = findLineEnd(bytes, start) + 1) yield start;
}

function parseRecord(bytes: Buffer, start: number): unknown {
  try {
    const { version, at, value } = JSON.parse(bytes.toString('utf8', start, findLineEnd(bytes, start)));
    return version === RECORD_VERSION && Date.now() - at < RECORD_TTL_MS ? value : undefined;
  } catch {
    // The record is partially written, so its job is executed again.
    return undefined;
  }
}

/**
 * Stores the values of finished jobs in one append-only file per namespace. Each record is written with one call and
 * starts a new line, so concurrent commands can share the cache and a partial record corrupts no other.
 */
export class RunCache {
  readonly #directory: string;
  readonly #ignoresExistingRecords: boolean;
  readonly #onWarning: (message: string) => void;
  readonly #files = new Map<string, CacheFile>();

  constructor(cacheDirectory: string, ignoresExistingRecords: boolean, onWarning: (message: string) => void) {
    this.#directory = join(cacheDirectory, 'runs');
    this.#ignoresExistingRecords = ignoresExistingRecords;
    this.#onWarning = onWarning;
  }

  getValue<Value>({ namespace, key }: CacheKey): Value | undefined {
    const { values, bytes, offsetsByKey } = this.#openFile(namespace);
    const readValue = () =>
      offsetsByKey
        .get(key)
        ?.map((offset) => parseRecord(bytes, offset))
        .findLast((value) => value !== undefined);
    return values.getOrInsertComputed(key, readValue) as Value | undefined;
  }

  setValue({ namespace, key }: CacheKey, value: unknown): void {
    this.#openFile(namespace).values.set(key, value);
    this.#warnOnError(() => {
      mkdirSync(this.#directory, { recursive: true, mode: 0o700 });
      const record = { version: RECORD_VERSION, key, at: Date.now(), value };
      appendFileSync(this.#getPath(namespace), `\n${JSON.stringify(record)}`);
    });
  }

  removeExpiredFiles(): void {
    if (!existsSync(this.#directory)) return;
    this.#warnOnError(() => {
      for (const name of readdirSync(this.#directory).filter((name) => CACHE_FILE_NAME.test(name))) {
        const path = join(this.#directory, name);
        const modifiedTime = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
        if (Date.now() - modifiedTime > RECORD_TTL_MS) rmSync(path, { force: true });
      }
    });
  }

  #getPath(namespace: string): string {
    return join(this.#directory, `${namespace}.jsonl`);
  }

  #openFile(namespace: string): CacheFile {
    return this.#files.getOrInsertComputed(namespace, () => {
      const path = this.#getPath(namespace);
      const isReadable = !this.#ignoresExistingRecords && existsSync(path);
      const bytes = (isReadable && this.#warnOnError(() => readFileSync(path))) || Buffer.alloc(0);
      const readKey = (offset: number) =>
        KEY_PATTERN.exec(bytes.toString('latin1', offset, offset + KEY_SEARCH_BYTES))?.[1];
      return { values: new Map(), bytes, offsetsByKey: Map.groupBy(listLineOffsets(bytes), readKey) };
    });
  }

  /** A cache error must not discard the results of the current command. */
  #warnOnError<Result>(action: () => Result): Result | undefined {
    try {
      return action();
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      this.#onWarning(
        `${this.#directory}: the run cache is not accessible (${code}), so these runs cannot be reused. Pass another directory with --cache-dir.`,
      );
      return undefined;
    }
  }
}
