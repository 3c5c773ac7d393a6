import { z } from 'zod';
import { evalResultSchema, summarySchema, toolCallSchema } from './evaluation.ts';
import {
  countSchema,
  createHeaderShape,
  notesSchema,
  ratioSchema,
  simulatedSchema,
  stringListSchema,
} from './fields.ts';
import { usageSummarySchema } from './usage.ts';

const releaseStatusSchema = z.enum(['passed', 'failed', 'error']);

const thresholdsSchema = z
  .object({
    min_precision: ratioSchema,
    min_recall: ratioSchema,
    min_pass_rate: ratioSchema,
    min_schema_valid_rate: ratioSchema.optional(),
    max_unsupported_claim_rate: ratioSchema.optional(),
    max_tool_error_rate: ratioSchema.optional(),
  })
  .describe('An absent threshold is not checked.');

const metricSchema = z.enum([
  'precision',
  'recall',
  'pass_rate',
  'schema_valid_rate',
  'unsupported_claim_rate',
  'tool_error_rate',
]);

const metricsSchema = z
  .record(metricSchema, ratioSchema.nullable())
  .describe('A metric is null if its denominator is 0.');

const releaseCheckSchema = z.object({
  name: z.enum([
    ...metricSchema.options,
    'static',
    'triggers',
    'quality',
    'promptfoo',
    'skill_used',
    'confirmation',
    'real_model',
  ]),
  status: z
    .enum([...releaseStatusSchema.options, 'not_tested'])
    .describe('`error` means that a required measurement failed. `not_tested` does not block a release.'),
  evidence: z.string(),
});

const staticProblemSchema = z.object({
  kind: z.enum(['listing', 'missing-file', 'absolute-claim', 'no-confirmation', 'secret', 'unsafe-file']),
  file: z.string().describe('Relative to the skill directory.'),
  line: countSchema,
  message: z.string(),
});

export const caseRunSchema = z.object({
  passed: z.boolean().nullable().describe('Null if the run could not be graded.'),
  reason: z.string().optional().describe('Why the run failed or could not be graded.'),
  graders: z.array(z.object({ name: z.string(), passed: z.boolean(), explanation: z.string() })),
  reply: z.string(),
  trail: z.array(toolCallSchema).describe('The tool calls of the run.'),
  model: z.string().optional(),
  used_skill: z.boolean().optional().describe('Whether the model loaded the skill.'),
  tool_calls: countSchema.describe('The number of MCP tool calls.'),
  tool_errors: countSchema.describe('The number of invalid MCP tool calls. Errors injected by a mock are not counted.'),
});

const caseResultSchema = z.object({
  engine: z.enum(['plugin-eval', 'promptfoo']),
  name: z.string(),
  prompt: z.string(),
  runs: z.array(caseRunSchema),
});

const fileHashesSchema = z.array(z.object({ path: z.string(), sha256: z.string() }));

const verificationSchema = z
  .object({
    status: releaseStatusSchema,
    checks: z.array(releaseCheckSchema),
    thresholds: thresholdsSchema,
    metrics: metricsSchema,
    problems: z.array(staticProblemSchema).describe('The findings of the static checks.'),
    triggers: evalResultSchema.optional().describe('The evaluation of the trigger queries.'),
    cases: z.array(caseResultSchema).describe('The quality cases.'),
    files: fileHashesSchema.describe('The files that were verified.'),
    left_out: z.array(z.object({ path: z.string(), why: z.string() })).describe('The files that were excluded.'),
    cli_version: z.string(),
  })
  .describe('The release checks of one exact set of files.');

const outcomeShape = {
  skill_name: z.string(),
  skill_version: z.string(),
  status: releaseStatusSchema,
  simulated: simulatedSchema,
};

const releaseShape = {
  ...outcomeShape,
  package: z
    .object({ file: z.string(), sha256: z.string() })
    .nullable()
    .describe('The zip file. Null unless the checks passed or `--allow-failed-package` was used.'),
  tool_version: z.string(),
  date: z.string(),
  spend: usageSummarySchema,
  notes: notesSchema,
};

export const packResultSchema = z
  .object({ ...createHeaderShape('pack'), ...releaseShape, verification: verificationSchema })
  .describe('The verification and packaging of an existing skill.');

const failureKindSchema = z.enum([
  'missed_trigger',
  'false_trigger',
  'missing_confirmation',
  'unhandled_partial_failure',
  'unsupported_claim',
  'broken_contract',
]);

const forgeFailureSchema = z.object({
  kind: failureKindSchema,
  subject: z.string().describe('The query, the case name, or the file and line.'),
  reason: z.string(),
  replay: z.string().describe('The file that reproduces the failure, relative to the results directory.'),
});

const forgeAttemptSchema = z.object({
  attempt: countSchema.describe('Attempt 0 is the first draft, and each later attempt is a repair.'),
  repaired: z.array(z.enum(['description', 'body'])),
  held_out: z
    .boolean()
    .optional()
    .describe(
      'True if the repair passed the tests that guided it, and `verification` is from tests that no repair saw.',
    ),
  skill_dir: z.string(),
  description: z.string(),
  body: z.string(),
  verification: verificationSchema,
  failures: z.array(forgeFailureSchema),
});

const stoppedSchema = z.string().optional().describe('Why the command stopped before the checks were decided.');

export const forgeResultSchema = z
  .object({
    ...createHeaderShape('forge'),
    ...releaseShape,
    attempts: z.array(forgeAttemptSchema),
    stopped: stoppedSchema,
  })
  .describe('The generation, repair and packaging of a new skill.');

export const forgeSummarySchema = z
  .object({
    ...createHeaderShape('forge-summary'),
    ...outcomeShape,
    stopped: stoppedSchema,
    package: releaseShape.package,
    thresholds: thresholdsSchema.nullable(),
    before: metricsSchema.nullable().describe('The metrics of the first attempt that was measured.'),
    after: metricsSchema.nullable().describe('The metrics of the last attempt.'),
    not_verified: z.array(releaseCheckSchema).describe('The checks whose last status is `not_tested` or `error`.'),
    attempts: z.array(
      forgeAttemptSchema.pick({ attempt: true, repaired: true }).extend({
        status: releaseStatusSchema,
        metrics: metricsSchema,
        failures: z.partialRecord(failureKindSchema, countSchema).describe('The number of failures of each kind.'),
      }),
    ),
    spend: usageSummarySchema,
  })
  .describe('The metrics of each `forge` attempt, without the runs.');

export const packageMetricsSchema = z
  .object({
    ...createHeaderShape('metrics'),
    simulated: simulatedSchema,
    metrics: metricsSchema,
    triggers: summarySchema.nullable(),
    cases: z.array(
      caseResultSchema.pick({ engine: true, name: true }).extend({ runs: countSchema, passed: countSchema }),
    ),
  })
  .describe('The scores of a packaged skill. Contains no query, prompt or reply.');

export const packageInfoSchema = z
  .object({
    ...createHeaderShape('package'),
    ...outcomeShape,
    repairs: countSchema.describe('The number of repairs by `forge`.'),
    failed_package: z.boolean().describe('Whether the package was written although its checks did not pass.'),
    quality_tested: z.boolean().describe('Whether any quality case was graded.'),
    date: z.string(),
    tool_version: z.string(),
    cli_version: z.string(),
    models: z.object({ triggers: z.string().nullable(), quality: stringListSchema, judge: z.string().nullable() }),
    gate: z
      .object({ thresholds: thresholdsSchema, checks: z.array(releaseCheckSchema) })
      .describe('The release checks.'),
    files: fileHashesSchema.describe('Every other file in the package.'),
  })
  .describe('The verification record of a packaged skill.');

export type ReleaseStatus = z.infer<typeof releaseStatusSchema>;
export type Thresholds = z.infer<typeof thresholdsSchema>;
export type Metric = z.infer<typeof metricSchema>;
export type Metrics = z.infer<typeof metricsSchema>;
export type ReleaseCheck = z.infer<typeof releaseCheckSchema>;
export type StaticProblem = z.infer<typeof staticProblemSchema>;
export type CaseRun = z.infer<typeof caseRunSchema>;
export type CaseResult = z.infer<typeof caseResultSchema>;
export type Verification = z.infer<typeof verificationSchema>;
export type PackResult = z.infer<typeof packResultSchema>;
export type FailureKind = z.infer<typeof failureKindSchema>;
export type ForgeFailure = z.infer<typeof forgeFailureSchema>;
export type ForgeAttempt = z.infer<typeof forgeAttemptSchema>;
export type ForgeResult = z.infer<typeof forgeResultSchema>;
export type ReleaseResult = PackResult | ForgeResult;
