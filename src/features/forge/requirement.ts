import { isScalar } from 'yaml';
import { z } from 'zod';
import type { Thresholds } from '../../formats/release.ts';
import { MAX_DESCRIPTION_LENGTH, normalizeWhitespace } from '../../skills/description.ts';
import { readText } from '../../util/files.ts';
import { findSecrets } from '../../util/secrets.ts';
import type { YamlDocument } from '../../util/yaml.ts';
import { parseYamlDocument } from '../../util/yaml.ts';
import {
  DEFAULT_THRESHOLDS,
  findAbsoluteClaim,
  thresholdsShape,
  toolTypeSchema,
  versionSchema,
} from '../pack/index.ts';

const MAX_STATEMENT_COUNT = 50;
const MAX_TOOL_COUNT = 20;

const TEXT_ERROR = 'must be text. If it contains a colon, put it in quotes';
const NAME_ERROR =
  'must be lower-case letters, digits and single dashes, such as calendar-scheduling, with at most 64 characters';
const TOOL_NAME_ERROR =
  'must be letters, digits, dashes and single underscores, such as list_events, with at most 48 characters';

/** A line that is copied into SKILL.md. No repair can modify it, so an absolute claim is rejected here. */
export const statementSchema = z
  .string(TEXT_ERROR)
  .overwrite(normalizeWhitespace)
  .min(1, 'must not be empty')
  .max(MAX_DESCRIPTION_LENGTH, `must be at most ${MAX_DESCRIPTION_LENGTH} characters`)
  .refine(
    (text) => !findAbsoluteClaim(text),
    'makes a claim that no test can verify, such as "never fails". Reword it',
  );

function createListSchema<Item extends z.ZodType>(itemSchema: Item, maxLength: number) {
  return z
    .array(itemSchema, 'must be a list, with "- " before each item, or [] for none')
    .max(maxLength, `must have at most ${maxLength} items`);
}

const statementsSchema = createListSchema(statementSchema, MAX_STATEMENT_COUNT);

const toolSchema = z.strictObject(
  {
    name: z.string(TOOL_NAME_ERROR).regex(/^(?!.*__)[a-z][\w-]{0,47}$/i, TOOL_NAME_ERROR),
    type: toolTypeSchema,
    description: statementSchema,
  },
  'must have a name, a type and a description',
);

const requirementSchema = z
  .strictObject(
    {
      name: z.string(NAME_ERROR).regex(/^(?!.{65})[a-z\d]+(-[a-z\d]+)*$/, NAME_ERROR),
      version: versionSchema,
      description: statementSchema,
      goals: statementsSchema.min(1, 'must have at least one item'),
      non_goals: statementsSchema.min(1, 'must have at least one item'),
      tools: createListSchema(toolSchema, MAX_TOOL_COUNT),
      safety_requirements: statementsSchema,
      acceptance_criteria: statementsSchema.nullish(),
      quality_gate: z.strictObject(thresholdsShape, 'must be thresholds, such as "min_pass_rate: 0.9"').nullish(),
    },
    'must be a mapping of keys to values, starting with "name:"',
  )
  .superRefine(({ tools, quality_gate }, context) => {
    const addIssue = (path: PropertyKey[], message: string) => context.addIssue({ code: 'custom', path, message });
    const names = tools.map(({ name }) => name.toLowerCase());
    const duplicateIndex = names.findIndex((name, index) => names.indexOf(name) < index);
    if (duplicateIndex >= 0) addIssue(['tools', duplicateIndex, 'name'], 'is also the name of an earlier tool');
    if (tools.length === 0 && quality_gate?.max_tool_error_rate !== undefined)
      addIssue(['quality_gate', 'max_tool_error_rate'], 'cannot be measured without tools. Remove it');
  });

export type Tool = z.infer<typeof toolSchema>;

export interface Requirement extends Omit<z.infer<typeof requirementSchema>, 'acceptance_criteria' | 'quality_gate'> {
  acceptance_criteria: string[];
  quality_gate: Thresholds;
}

const SHAPE_BY_PARENT_KEY = { '': requirementSchema.shape, tools: toolSchema.shape, quality_gate: thresholdsShape };

function describeIssue(issue: z.core.$ZodIssue): string {
  if (issue.code === 'unrecognized_keys') {
    const shape = SHAPE_BY_PARENT_KEY[(issue.path[0] ?? '') as keyof typeof SHAPE_BY_PARENT_KEY];
    return `is not a valid key. The valid keys are ${Object.keys(shape).join(', ')}`;
  }
  if (issue.input === null && issue.path.length > 0 && issue.code === 'invalid_type' && issue.expected !== 'array')
    return 'is empty';
  return issue.input === undefined && issue.code !== 'custom' ? 'is missing' : issue.message;
}

function validateDocument(document: YamlDocument): z.infer<typeof requirementSchema> {
  const truncatedScalar = document.findTruncatedScalar(({ value }) => typeof value === 'string');
  if (truncatedScalar)
    throw document.createError(
      document.getNodeLine(truncatedScalar),
      '" #" starts a YAML comment, which truncates the text. Put the text in quotes.',
    );
  // YAML parses 1.10 as the number 1.1, so a numeric version is taken from the source text.
  const version = document.ast.get('version', true);
  if (isScalar(version) && typeof version.value === 'number') version.value = version.source;

  const parsed = requirementSchema.safeParse(document.toValue(), { reportInput: true });
  if (parsed.success) return parsed.data;
  // A misspelled key also causes a missing key, and is the more useful of the two errors.
  const { issues } = parsed.error;
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? (issues[0] as z.core.$ZodIssue);
  const path = [...issue.path, ...(issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [])];
  throw document.createError(path, `${z.core.toDotPath(path) || 'the file'} ${describeIssue(issue)}.`);
}

/** Reads a requirement file and applies the default thresholds. Throws a `UserError` with the line of the first error. */
export function readRequirement(file: string): { requirement: Requirement; source: string } {
  const source = readText(file, 1);
  const document = parseYamlDocument(source, file);
  const { acceptance_criteria, quality_gate, ...requiredFields } = validateDocument(document);
  const [secret] = findSecrets(source);
  if (secret)
    throw document.createError(
      secret.line,
      `this looks like a secret (${secret.kind}), and would be copied into the skill. Remove it.`,
    );

  const thresholds = {
    ...DEFAULT_THRESHOLDS,
    min_schema_valid_rate: 1,
    max_unsupported_claim_rate: 0,
    ...(requiredFields.tools.length > 0 && { max_tool_error_rate: 0 }),
    ...quality_gate,
  };
  const requirement = { ...requiredFields, acceptance_criteria: acceptance_criteria ?? [], quality_gate: thresholds };
  return { requirement, source };
}
