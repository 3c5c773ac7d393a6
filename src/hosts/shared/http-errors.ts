import type { HostEvent } from '../../runner/host.ts';

export interface ApiFailure {
  /** Undefined for a failed connection or an incomplete stream. */
  status?: number;
  message: string;
  retryAfterMs?: number;
}

/** Returns an error that no retry can fix. It quotes the host's `message`, and each of `remedies` is a sentence. */
export function createFatalError(displayName: string, message: string, ...remedies: string[]): HostEvent {
  const quote = `${displayName} reports: ${message.replace(/[.?]?$/, '.')}`;
  return { type: 'error', isRetryable: false, message: [quote, ...remedies].join(' ') };
}

/** Returns the events for a failed model request. `loginRemedy` is a sentence that says how to log in. */
export function classifyApiFailure(
  { status, message, retryAfterMs }: ApiFailure,
  displayName: string,
  loginRemedy: string,
): HostEvent[] {
  const text = `${message.trim().replace(/\.$/, '')}${status && !message.includes(`${status}`) ? ` (status ${status})` : ''}`;
  const loginHint = `${loginRemedy} --offline needs no login.`;
  const remedies: Record<number, string> = {
    401: loginHint,
    402: 'Add credit to the account, or use another login.',
    403: loginHint,
    404: 'Pass an available model with --model.',
  };
  const remedy = status && remedies[status];
  if (remedy) return [createFatalError(displayName, text, remedy)];
  const error: HostEvent = { type: 'error', isRetryable: true, message: text };
  return status === 429 || status === 503 || status === 529 ? [{ type: 'throttled', retryAfterMs }, error] : [error];
}
