import type { HostEvent } from '../../runner/host.ts';
import { RESUME_HINT } from '../../util/errors.ts';
import { classifyApiFailure, createFatalError } from '../shared/http-errors.ts';
import type { RateLimits, TurnError } from './app-server.ts';

export const LOGIN_REMEDY = 'Run `codex login`, set CODEX_API_KEY, or check the key of your provider.';

const STATUS_BY_CODE: Record<string, number> = {
  unauthorized: 401,
  modelNotFound: 404,
  rateLimitExceeded: 429,
  internalServerError: 500,
  serverOverloaded: 503,
};
/** The percentage of a subscription's limit from which no further run starts. */
const STOP_PERCENT = 90;

export function getErrorStatus({ codexErrorInfo: info, message, additionalDetails }: TurnError): number | undefined {
  const status = typeof info === 'string' ? STATUS_BY_CODE[info] : Object.values(info ?? {})[0]?.httpStatusCode;
  return status ?? (Number(/\bstatus:? (\d{3})\b/.exec(`${message} ${additionalDetails}`)?.[1]) || undefined);
}

export function classifyTurnError(error: TurnError): HostEvent[] {
  const message = error.additionalDetails || error.message;
  if (/^(usage|\w+Spend)LimitExceeded$/.test(String(error.codexErrorInfo)))
    return [createFatalError('Codex', message, RESUME_HINT)];
  return classifyApiFailure({ status: getErrorStatus(error), message }, 'Codex', LOGIN_REMEDY);
}

export function classifyRateLimits({ primary, secondary }: RateLimits): HostEvent[] {
  const usedPercent = Math.round(Math.max(primary?.usedPercent ?? 0, secondary?.usedPercent ?? 0));
  if (usedPercent < STOP_PERCENT) return [];
  return [{ type: 'near-quota', message: `Your subscription has used ${usedPercent}% of its usage limit.` }];
}
