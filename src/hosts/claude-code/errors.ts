import type { HostEvent } from '../../runner/host.ts';
import { RESUME_HINT } from '../../util/errors.ts';
import type { ClaudeEvent, RateLimit, SystemEvent, UsageWindow } from './protocol.ts';
import { getTexts, SYNTHETIC_MODEL } from './protocol.ts';

const LOGIN_REMEDY = 'Run `claude auth login`, or check your API key or gateway settings. --offline needs no login.';
const REMEDIES: Record<string, string> = {
  authentication_failed: LOGIN_REMEDY,
  oauth_org_not_allowed: LOGIN_REMEDY,
  cloud_credential_error: "Renew your cloud provider's credentials.",
  account_on_hold: 'Check your account with Anthropic.',
  verification_required: 'Run `claude` once and follow its steps.',
  billing_error: 'Add credit to the account, or use another login.',
  model_not_found: 'Pass an available model with --model.',
};
/** The CLI's own retries can take minutes. After this many, the executor retries with a new process. */
const MAX_CLI_RETRIES = 3;
/** The CLI's own backoff stays within this during `MAX_CLI_RETRIES`, so a longer delay comes from `Retry-After`. */
const MAX_CLI_BACKOFF_MS = 5000;
/** The fraction of a subscription's limit from which no further run starts. */
const STOP_UTILIZATION = 0.9;
const LIMIT_NAMES: Record<string, string> = { five_hour: '5-hour usage limit', seven_day: 'weekly usage limit' };
/** Result subtypes of a process that reached a limit on its turns. They are finished runs, not errors. */
const TURN_LIMIT_SUBTYPES = ['error_max_turns', 'error_max_structured_output_retries'];

function formatResetTime(epochSeconds: number | undefined): string {
  if (!epochSeconds) return '';
  return ` It resets on ${new Date(epochSeconds * 1000).toLocaleString('en-GB', { dateStyle: 'medium', timeStyle: 'long' })}.`;
}

const createFatalError = (message: string): HostEvent => ({ type: 'error', isRetryable: false, message });
const createRetryableError = (message: string): HostEvent => ({ type: 'error', isRetryable: true, message });
const createQuotaError = (resetTime?: number) =>
  createFatalError(`Your usage limit is exhausted.${formatResetTime(resetTime)} ${RESUME_HINT}`);

/** Returns the usage windows that apply to the request. One for a single model applies only if it is the limiting one. */
function listUsageWindows(rateLimit: RateLimit): (UsageWindow & { name: string })[] {
  const { rateLimitType = '', unifiedWindows = {}, utilization, resetsAt } = rateLimit;
  return [
    { name: rateLimitType, utilization, resetsAt },
    ...['five_hour', 'seven_day', rateLimitType].map((name) => ({ name, ...unifiedWindows[name] })),
  ];
}

function classifyRateLimit(rateLimit: RateLimit): HostEvent[] {
  const { status, rateLimitType, resetsAt, overageStatus, isUsingOverage } = rateLimit;
  if (isUsingOverage || (status === 'rejected' && overageStatus?.startsWith('allowed'))) {
    const message = `Your subscription's usage limit is exhausted, so further runs are billed as extra usage.${formatResetTime(resetsAt)}`;
    return [{ type: 'near-quota', message }];
  }
  // The CLI reports every 429 as `rejected`. One that names no usage window is throttling.
  if (status === 'rejected') return rateLimitType || resetsAt ? [createQuotaError(resetsAt)] : [];
  // The status is ignored, because warnings begin when less than half of the limit is used.
  const [fullestWindow] = listUsageWindows(rateLimit).sort((a, b) => (b.utilization ?? 0) - (a.utilization ?? 0));
  if (!fullestWindow?.utilization || fullestWindow.utilization < STOP_UTILIZATION) return [];
  const limitName = LIMIT_NAMES[fullestWindow.name] ?? 'usage limit';
  const message = `Your subscription has used ${Math.round(fullestWindow.utilization * 100)}% of its ${limitName}.${formatResetTime(fullestWindow.resetsAt)}`;
  return [{ type: 'near-quota', message }];
}

function classifyAssistantError(errorCode: string | undefined, text: string): HostEvent {
  const quote = `Claude Code reports: ${text.replace(/\.?$/, '.')}`;
  if (errorCode && REMEDIES[errorCode]) return createFatalError(`${quote} ${REMEDIES[errorCode]}`);
  if (errorCode && /usage limit|spend limit/i.test(text) && !/not your usage limit/i.test(text))
    return createFatalError(`${quote} Raise the limit, or wait for it to reset.`);
  return createRetryableError(text || 'the API request failed');
}

function classifyRetry(event: SystemEvent): HostEvent[] {
  const { attempt = 0, error = '', error_status: status, retry_delay_ms: delayMs = 0, usage_limit } = event;
  if (usage_limit) return [createQuotaError(usage_limit.resets_at)];
  const isThrottled = status === 429 || status === 529 || error === 'overloaded';
  // The first retry can succeed with a refreshed token.
  if (!isThrottled && REMEDIES[error] && attempt > 1)
    return [createFatalError(`The API refused the request (${status}, ${error}). ${REMEDIES[error]}`)];
  const events: HostEvent[] = [];
  if (delayMs > MAX_CLI_BACKOFF_MS) events.push({ type: 'throttled', retryAfterMs: delayMs });
  else if (isThrottled) events.push({ type: 'throttled' });
  if (attempt > MAX_CLI_RETRIES)
    events.push(
      createRetryableError(status ? `the API repeatedly returned status ${status}` : 'the API could not be reached'),
    );
  return events;
}

/** Returns the errors and rate-limit signals that a Claude Code event contains. */
export function getStatusEvents(event: ClaudeEvent): HostEvent[] {
  switch (event.type) {
    case 'rate_limit_event':
      return classifyRateLimit(event.rate_limit_info);
    case 'assistant':
      if (!event.error && event.message.model !== SYNTHETIC_MODEL) return [];
      return [classifyAssistantError(event.error, getTexts(event.message.content).join(' '))];
    case 'system':
      if (event.subtype === 'api_retry') return classifyRetry(event);
      if (event.subtype === 'model_fallback' && event.trigger === 'model_not_found')
        return [createFatalError(`The model ${event.original_model} was not found. ${REMEDIES.model_not_found}`)];
      return event.fallback_model ? [createRetryableError(`the model changed to ${event.fallback_model}`)] : [];
    case 'result':
      if (TURN_LIMIT_SUBTYPES.includes(event.subtype) || (event.subtype === 'success' && !event.is_error)) return [];
      return [createRetryableError(event.result || event.errors?.join(' ') || event.subtype)];
    default:
      return [];
  }
}
