import { z } from 'zod';
import type { ForgeFailure } from '../../formats/release.ts';
import { MAX_DESCRIPTION_LENGTH } from '../../skills/description.ts';
import { areNearDuplicates, extractWords } from '../../util/text/words.ts';
import { type Requirement, statementSchema, type Tool } from './requirement.ts';

/** Returns the statuses that can end a reply. A skill without a write tool needs no confirmation. */
function listStatuses({ tools }: Requirement): string[] {
  const confirmationStatuses = tools.some(({ type }) => type === 'write') ? ['needs_confirmation'] : [];
  return ['completed', ...confirmationStatuses, 'needs_clarification', 'partial', 'failed', 'out_of_scope'];
}

const listToolNames = (tools: Tool[], type?: Tool['type']) =>
  tools.filter((tool) => !type || tool.type === type).map(({ name }) => name);

/** With fixed keys, a model can neither omit an entry nor introduce a name. */
const createRecordSchema = <Value extends z.ZodType>(keys: string[], value: Value) =>
  z.object(Object.fromEntries(keys.map((key) => [key, value])));

const createTextSchema = (maxLength: number) => z.string().regex(/\S/).max(maxLength);
const MAX_INSTRUCTIONS_LENGTH = 20_000;

/** No prompt contains the thresholds or the version, so a change to them invalidates no cached response. */
function omitReleaseSettings({ quality_gate: _, version: __, ...requirement }: Requirement) {
  return requirement;
}

export function buildSpecRequest(requirement: Requirement) {
  const parameterSchema = z.object({
    name: z.string().regex(/^[a-z][a-z0-9_]{0,39}$/),
    type: z.enum(['string', 'number', 'boolean', 'array']),
    description: statementSchema,
    required: z.boolean(),
  });
  const fieldSchema = z.object({
    label: z.string().regex(/^(?!Status$)[A-Z][a-z]{1,19}( [a-z]{1,19})?$/),
    content: statementSchema,
  });
  const schema = z.object({
    statuses: createRecordSchema(listStatuses(requirement), statementSchema),
    fields: z.array(fieldSchema).min(1).max(3),
    tools: createRecordSchema(
      listToolNames(requirement.tools),
      z.object({ boundary: statementSchema, parameters: z.array(parameterSchema).max(12) }),
    ),
    failure_behaviour: z.array(statementSchema).min(1).max(8),
  });
  return {
    role: 'specifier',
    data: { requirement: omitReleaseSettings(requirement), statuses: listStatuses(requirement) },
    schema,
  };
}

export type Spec = z.infer<ReturnType<typeof buildSpecRequest>['schema']>;

/** `rules` is the part of SKILL.md that is rendered from the requirement and the spec. */
export function buildDraftRequest(requirement: Requirement, rules: string) {
  const schema = z.object({
    instructions: createTextSchema(MAX_INSTRUCTIONS_LENGTH),
    description: statementSchema.regex(/^[^<>]*$/),
    examples: z
      .array(z.object({ request: createTextSchema(1000), reply: createTextSchema(4000) }))
      .min(1)
      .max(4),
  });
  return {
    role: 'skill-writer',
    data: { requirement: omitReleaseSettings(requirement), rules, maxCharacters: MAX_DESCRIPTION_LENGTH },
    schema,
  };
}

export type Draft = z.infer<ReturnType<typeof buildDraftRequest>['schema']>;

const MAX_CASE_COUNTS = { golden: 4, negative: 3, edge: 3, toolFailure: 3 };

/** Returns the number of cases in the longest valid answer to `buildCasesRequest`. */
export function getMaxCaseCount({ tools }: Requirement): number {
  const { golden, negative, edge, toolFailure } = MAX_CASE_COUNTS;
  return golden + negative + edge + listToolNames(tools, 'write').length + (tools.length > 0 ? toolFailure : 0);
}

/** The schema rejects a case whose request is a near duplicate of one in `existingRequests`. */
export function buildCasesRequest(requirement: Requirement, spec: Spec, existingRequests: string[] = []) {
  const { tools } = requirement;
  const isNewRequest = (request: string) =>
    existingRequests.every(
      (existing) => existing !== request.trim() && !areNearDuplicates(extractWords(existing), extractWords(request)),
    );
  const toolNames = listToolNames(tools);
  const toolNameSchema = toolNames.length > 0 ? z.enum(toolNames) : z.string();
  const callsSchema = z.array(toolNameSchema).max(toolNames.length);
  const resultSchema = createTextSchema(4000);
  const caseSchema = z.object({
    request: createTextSchema(2000).refine(isNewRequest, 'repeats the request of an existing case'),
    expected: createTextSchema(1000),
    results: z
      .array(z.object({ tool: toolNameSchema, result: resultSchema }))
      .max(toolNames.length)
      .default([]),
  });
  const createListSchema = <Item extends z.ZodType>(item: Item, min: number, max: number) =>
    z.array(item).min(min).max(max);
  const minToolCount = Math.min(toolNames.length, 1);
  const schema = z.object({
    golden: createListSchema(caseSchema.extend({ calls: callsSchema.min(minToolCount) }), 1, MAX_CASE_COUNTS.golden),
    negative: createListSchema(caseSchema, 1, MAX_CASE_COUNTS.negative),
    edge: createListSchema(caseSchema.extend({ status: z.enum(listStatuses(requirement)) }), 1, MAX_CASE_COUNTS.edge),
    confirmation: createRecordSchema(listToolNames(tools, 'write'), caseSchema),
    tool_failure: createListSchema(
      caseSchema.extend({
        failing_tool: toolNameSchema,
        error: resultSchema,
        calls: callsSchema,
        status: z.enum(['partial', 'failed']),
      }),
      minToolCount,
      MAX_CASE_COUNTS.toolFailure * minToolCount,
    ),
    mocks: createRecordSchema(toolNames, resultSchema),
  });
  return {
    role: 'case-writer',
    data: { requirement: omitReleaseSettings(requirement), spec, existingRequests },
    schema,
  };
}

export type GeneratedCases = z.infer<ReturnType<typeof buildCasesRequest>['schema']>;

/** Serialized into the repair prompt, so the property names and their order are part of that request. */
export interface RepairInput extends Omit<ForgeFailure, 'replay'> {
  request?: string;
  expected?: string;
  tools_called?: string;
  reply?: string;
}

/** The response contains only the instructions, so a repair cannot modify the cases, the rules or the thresholds. */
export function buildRepairRequest(instructions: string, rules: string, failures: RepairInput[], attempt: number) {
  const schema = z.object({ repaired_instructions: createTextSchema(MAX_INSTRUCTIONS_LENGTH) });
  return { role: 'repairer', data: { instructions, rules, failures, attempt }, schema };
}
