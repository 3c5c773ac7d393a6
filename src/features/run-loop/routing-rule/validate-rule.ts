import type { RuleLine } from '../../../formats/routing-rule.ts';
import { removeInvisibleCharacters } from '../../../skills/listed-text.ts';
import { redactText } from '../../../util/secrets.ts';
import { containsQuery } from '../query-overlap.ts';

/** Every request of the project contains the rule. */
export const MAX_LINES_PER_SKILL = 3;
export const MAX_LINE_LENGTH = 300;

/** The host expands some of these in an instruction file, and the model would act on the others. */
const FORBIDDEN_SYNTAX: [pattern: RegExp, name: string][] = [
  [/@/, 'an @, which can import a file'],
  [/[<>]/, 'an angle bracket, which can form a marker or a tag'],
  [/[`$|\\]|~~~|&&|(?<![^\s("'])\/\w/, 'code or a command'],
  [/:\/\/|\]\(|\bwww\./i, 'a link'],
];

function validateLine({ skill, text }: RuleLine, trainingQueries: string[]): string | undefined {
  if (text.length > MAX_LINE_LENGTH) return `a line has ${text.length} characters, and the limit is ${MAX_LINE_LENGTH}`;
  if (!text.includes(skill)) return `a line does not name its skill, ${skill}`;
  if (removeInvisibleCharacters(text) !== text) return 'it contains an invisible character';
  const [, syntaxName] = FORBIDDEN_SYNTAX.find(([pattern]) => pattern.test(text)) ?? [];
  if (syntaxName) return `it contains ${syntaxName}`;
  if (redactText(text) !== text) return 'it contains a secret';
  const copiedQuery = trainingQueries.find((query) => containsQuery(text, query));
  return copiedQuery && `it copies the training query ${JSON.stringify(copiedQuery)}`;
}

/** Puts a model-written line on one line, without a list marker and without backticks around the skill's name. */
export function normalizeLine({ skill, text }: RuleLine): RuleLine {
  const plainText = text.replaceAll(`\`${skill}\``, () => skill).replace(/\s+/g, ' ');
  return { skill, text: plainText.trim().replace(/^[-*] /, '') };
}

/** Returns why a proposal is rejected without a run, if its text alone shows a reason. */
export function validateRule(lines: RuleLine[], skills: string[], trainingQueries: string[]): string | undefined {
  if (lines.length === 0) return 'it is empty';
  for (const [skill, skillLines] of Map.groupBy(lines, (line) => line.skill)) {
    if (!skills.includes(skill)) return `it has a line for ${JSON.stringify(skill)}, which needs no rule`;
    if (skillLines.length > MAX_LINES_PER_SKILL)
      return `it has ${skillLines.length} lines for ${skill}, and the limit is ${MAX_LINES_PER_SKILL}`;
  }
  return lines.map((line) => validateLine(line, trainingQueries)).find(Boolean);
}
