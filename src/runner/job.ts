import type { Usage } from '../formats/evaluation.ts';
import type { HostEvent } from './host.ts';

export interface CacheKey {
  /** Selects one cache file. */
  namespace: string;
  key: string;
}

/** One unit of paid work: a trigger run, a structured-output request or a quality case. */
export interface Job<Value> {
  /** Without it, the value is not cached. */
  cacheKey?: CacheKey;
  /** Default: every cached value is used. */
  isCachedValueValid?(value: Value): boolean;
  /** The field of `UsageSummary` that counts a successful attempt. */
  counter: 'runs' | 'asks';
  estimatedCostUsd: number;
  /** Of the jobs that share a key, only the first is sent until it receives a response. */
  promptCacheKeys?: string[];
  /** A higher value starts earlier. Default: 0. */
  priority?: number;
  /** Default: 4, or 12 once a retry has succeeded. */
  maxAttempts?: number;
  /** Checked before each attempt. Default: the job is always needed. */
  isNeeded?(): boolean;
  /** Spawns what the attempt needs, without consuming tokens. */
  startAttempt(): Promise<JobAttempt<Value>>;
}

export interface JobAttempt<Value> extends AsyncDisposable {
  /** `onEvent` lets the executor react to responses, rate limits and errors while the attempt is running. */
  execute(onEvent: (event: HostEvent) => void): Promise<AttemptOutcome<Value>>;
}

export interface AttemptOutcome<Value> {
  value: Value;
  usage: Usage;
  /** Set when the attempt failed. Its value is then not cached. */
  retryReason?: string;
}

export interface JobResult<Value> {
  /** The cached value, or that of the last attempt. */
  value: Value;
  isCached: boolean;
  /** Set when every attempt failed. */
  retryReason?: string;
}
