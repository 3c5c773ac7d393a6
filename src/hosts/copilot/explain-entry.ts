import type { EntryExplanation } from '../../runner/host.ts';
import type { ListingEntry } from '../../skills/listing-entry.ts';
import type { Skill } from '../../skills/skill.ts';
import { parseStrictFrontMatter } from '../shared/strict-front-matter.ts';

/** In UTF-16 code units. A longer description drops the skill. */
export const MAX_DESCRIPTION_LENGTH = 1024;

const VALID_NAME = /^[a-z\d][\w.: -]{0,63}$/i;

const isString = (value: unknown) => typeof value === 'string';
const isBoolean = (value: unknown) => typeof value === 'boolean';

/** The key, the test that its value must pass, and the remedy. */
const VALUE_RULES: [key: string, isValid: (value: unknown) => boolean, cause: string][] = [
  [
    'name',
    (value) => isString(value) && VALID_NAME.test(value),
    'its name is not valid. Use at most 64 ASCII letters, digits and hyphens.',
  ],
  ['description', isString, 'description is not a string. Put the value in quotes.'],
  [
    'description',
    (value) => String(value).length <= MAX_DESCRIPTION_LENGTH,
    'its description has more than 1,024 characters. Shorten it.',
  ],
  ['argument-hint', isString, 'argument-hint is not a string. Put the value in quotes.'],
  ['allowed-tools', (value) => [value].flat().every(isString), 'allowed-tools is not a string or a list of strings.'],
  ['user-invocable', isBoolean, 'user-invocable is not a boolean. Write true or false, without quotes.'],
  ['disable-model-invocation', (value) => value === false, 'disable-model-invocation is set. Remove the line.'],
];

const describeDrop = (cause: string) => `Copilot CLI drops the skill, because ${cause}`;

function explainDrop(source: string): EntryExplanation | undefined {
  const frontMatter = parseStrictFrontMatter(source);
  if ('cause' in frontMatter) return { line: frontMatter.line, message: describeDrop(frontMatter.cause) };
  const values: Record<string, unknown> = frontMatter.document.toJS() ?? {};
  const rule = VALUE_RULES.find(([key, isValid]) => (values[key] ?? undefined) !== undefined && !isValid(values[key]));
  return rule && { key: rule[0], message: describeDrop(rule[2]) };
}

export function explainEntry({ source }: Skill, entry: ListingEntry | undefined): EntryExplanation | undefined {
  if (!entry) return explainDrop(source);
  if (entry.text !== '') return undefined;
  return {
    isOverBudget: true,
    message:
      "Copilot CLI lists only the skill's name: the skills before it in the alphabet fill the listing's budget of about 15,000 characters. Shorten their descriptions, or install fewer skills.",
  };
}
