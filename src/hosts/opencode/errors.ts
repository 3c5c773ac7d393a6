import { HOST_NAMES } from '../../formats/hosts.ts';
import type { HostEvent } from '../../runner/host.ts';
import { RESUME_HINT } from '../../util/errors.ts';
import { classifyApiFailure, createFatalError } from '../shared/http-errors.ts';
import type { RetryStatus, SessionError } from './protocol.ts';

const DISPLAY_NAME = HOST_NAMES.opencode;
const LOGIN_REMEDY = 'Run `opencode auth login`, or check the API key of your provider.';
export const MODEL_REMEDY = 'Pass a model that `opencode models` lists with --model, as PROVIDER/MODEL.';
const QUOTA_MESSAGE = /usage limit|exceeded your current quota|insufficient.quota/i;

export const createRetryableError = (message: string): HostEvent => ({ type: 'error', isRetryable: true, message });

export function classifyError({ name, data = {} }: SessionError = { name: 'an unknown error' }): HostEvent[] {
  // The message of an unexpected error continues with a stack trace.
  const [message = ''] = (data.message ?? name).split(/\n\s+at /);
  if (/model ?not ?found/i.test(message)) return [createFatalError(DISPLAY_NAME, message, MODEL_REMEDY)];
  if (name === 'ProviderAuthError' || /token refresh failed.*\b40[013]\b/i.test(message))
    return [createFatalError(DISPLAY_NAME, message, LOGIN_REMEDY)];
  return classifyApiFailure({ status: data.statusCode, message }, DISPLAY_NAME, LOGIN_REMEDY);
}

/** OpenCode's own retries take over a minute, so the first ends the attempt, and the executor retries. */
export function classifyRetry({ message, next, action }: RetryStatus, status: number | undefined): HostEvent[] {
  if (action || QUOTA_MESSAGE.test(message)) return [createFatalError(DISPLAY_NAME, message, RESUME_HINT)];
  return classifyApiFailure(
    { status, message, retryAfterMs: Math.max(next - Date.now(), 0) },
    DISPLAY_NAME,
    LOGIN_REMEDY,
  );
}
