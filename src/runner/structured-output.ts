import { z } from 'zod';
import { EvaluationStoppedError, RESUME_HINT } from '../util/errors.ts';
import { hashJson } from '../util/hash.ts';
import { createTemplateRenderer } from '../util/templates.ts';
import type { RunnerContext } from './context.ts';
import type { HostEvent, HostProcess } from './host.ts';
import { requireService } from './host.ts';
import type { AttemptOutcome } from './job.ts';
import { readEvents } from './read-events.ts';
import type { ModelChoice } from './run-spec.ts';

export interface StructuredOutputRequest<Answer> extends ModelChoice {
  /** The name of a template in `templates/prompts`. Part of the cache key. */
  role: string;
  /** The template's data. */
  data: object;
  /** An object schema. Refinements that JSON Schema cannot express are checked on the response. */
  schema: z.ZodType<Answer>;
}

export interface StructuredOutputResponse<Answer> {
  answer: Answer;
  promptHash: string;
  model: string;
}

export const ESTIMATED_REQUEST_COST_USD = 0.1;

/** Prompts enclose users' text in tags, which that text must not be able to close. */
const renderPrompt = createTemplateRenderer('prompts', {
  escapeFunction: (value) => String(value).replace(/<\/(?=\w)/g, '<\\/'),
  autoTrim: [false, 'nl'],
});

/** The value is the model's output before parsing, because that is what the cache stores. */
async function readStructuredOutput(
  { signal, options }: RunnerContext,
  hostProcess: HostProcess,
  schema: z.ZodType,
  onEvent: (event: HostEvent) => void,
): Promise<AttemptOutcome<unknown>> {
  let value: unknown;
  let hostError: string | undefined;
  let validationError = 'the response did not match the schema';
  const usage = await readEvents(hostProcess, options.timeout, (event) => {
    onEvent(event);
    if (signal.aborted || value !== undefined) return true;
    if (event.type === 'error') hostError ??= event.message;
    if (event.type === 'structured-output') {
      const { error } = schema.safeParse(event.value);
      if (error) validationError = z.prettifyError(error).replace(/✖ |\n/g, '').replace(/\s+/g, ' ');
      else value = event.value;
    }
    return value !== undefined || hostError !== undefined;
  });
  return { value, usage, retryReason: value === undefined ? (hostError ?? validationError) : undefined };
}

/** Rejects with `EvaluationStoppedError` when the budget is exhausted or no attempt returns a valid value. */
export async function generateStructuredOutput<Answer>(
  context: RunnerContext,
  request: StructuredOutputRequest<Answer>,
): Promise<StructuredOutputResponse<Answer>> {
  const { adapter, host, executor, budget, signal, options } = context;
  const { role, data, schema, model = options.model, effort = options.effort } = request;
  const prompt = renderPrompt(role, data);
  const jsonSchema = JSON.stringify({ ...z.toJSONSchema(schema, { io: 'input' }), $schema: undefined });
  const generator = await requireService(adapter, host.prepareGenerator?.({ model, effort }), 'structured output');
  const result = await executor.executeJob<unknown>({
    cacheKey: { namespace: generator.getFingerprint(role), key: hashJson([prompt, jsonSchema]) },
    isCachedValueValid: (value) => schema.safeParse(value).success,
    counter: 'asks',
    estimatedCostUsd: context.isSimulated ? 0 : ESTIMATED_REQUEST_COST_USD,
    priority: 1,
    async startAttempt() {
      const hostProcess = await generator.startProcess(prompt, jsonSchema);
      return {
        execute: (onEvent) => readStructuredOutput(context, hostProcess, schema, onEvent),
        [Symbol.asyncDispose]: () => hostProcess[Symbol.asyncDispose](),
      };
    },
  });
  signal.throwIfAborted();
  if (result && result.retryReason === undefined)
    return { answer: schema.parse(result.value), promptHash: hashJson(prompt), model: generator.model };
  throw new EvaluationStoppedError(
    budget.stopReason ??
      `The ${role} returned no valid response in several attempts: ${host.redactSecrets(result?.retryReason ?? '')}. ${RESUME_HINT} If it fails again, choose another model.`,
  );
}
