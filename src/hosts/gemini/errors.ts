import type { HostEvent } from '../../runner/host.ts';
import { RESUME_HINT } from '../../util/errors.ts';
import { classifyApiFailure, createFatalError } from '../shared/http-errors.ts';

export const DISPLAY_NAME = 'Gemini CLI';
const LOGIN_REMEDY = 'Run `gemini` once and sign in, or check GEMINI_API_KEY and your network settings.';
const AUTHENTICATION_EXIT_CODE = 41;
/** The query, or the system settings, are invalid. */
const INVALID_INPUT_EXIT_CODES = [42, 52];
const STATUSES = [400, 401, 402, 403, 404, 429, 500, 502, 503, 504];
/** The Gemini API answers an invalid key with status 400. */
const INVALID_KEY = /API[ _]key (not valid|expired)|API_KEY_INVALID/i;
const EXHAUSTED_QUOTA = /daily quota|per ?day|quota will reset after \d+h|limit: 0\b/i;
const THROTTLING = /RESOURCE_EXHAUSTED|Please wait and try again later|exhausted your capacity/i;
/** The CLI writes these to its standard error in every headless run. */
const ROUTINE_WARNING = /(Warning: (256-color|True color|Basic terminal)|Ripgrep is not available).*\n?/g;

/** The stream has the HTTP status only in prose. The exit code is the status modulo 256. */
function inferStatus(message: string, exitCode: number): number | undefined {
  return STATUSES.find((status) => status % 256 === exitCode) ?? (THROTTLING.test(message) ? 429 : undefined);
}

/** Classifies the failure of a process. `resultMessage` is the error of its `result` event, if it printed one. */
export function classifyFailure(exitDescription: string, resultMessage?: string): HostEvent[] {
  const exitCode = Number(/exited with exit code (\d+)/.exec(exitDescription)?.[1]);
  const message = (resultMessage ?? exitDescription.replace(ROUTINE_WARNING, '')).trim();
  if (exitCode === AUTHENTICATION_EXIT_CODE || INVALID_KEY.test(message))
    return [createFatalError(DISPLAY_NAME, message, LOGIN_REMEDY, '--offline needs no login.')];
  if (INVALID_INPUT_EXIT_CODES.includes(exitCode)) return [createFatalError(DISPLAY_NAME, message)];
  if (EXHAUSTED_QUOTA.test(message))
    return [
      createFatalError(DISPLAY_NAME, message, 'Wait for the quota to reset, or pass another --model.', RESUME_HINT),
    ];
  const retrySeconds = /retry (?:in|after) ([\d.]+)s/i.exec(message)?.[1];
  const retryAfterMs = retrySeconds ? Math.ceil(Number(retrySeconds) * 1000) : undefined;
  const failure = { status: inferStatus(message, exitCode), message, retryAfterMs };
  return classifyApiFailure(failure, DISPLAY_NAME, LOGIN_REMEDY);
}
