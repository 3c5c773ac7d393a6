import { removeInvisibleCharacters } from './listed-text.ts';

/** An argument placeholder can expand to an empty string, which joins the text on its two sides. */
const PLACEHOLDER = String.raw`\$[\w{}[\]-]+`;

const UNESCAPED_ARGUMENT = /(?<!\\)\$(?=\d|ARGUMENTS)/g;
const BANG_BEFORE_COMMAND = /!(?=[`$])/g;
// Each lookbehind follows its literal character, so that it is not evaluated at every index of a long body.
const BANG_AFTER_FENCE = new RegExp(`!(?<=(?:\`|${PLACEHOLDER})!)`, 'g');
const FILE_MENTION = new RegExp(String.raw`@(?<=(?:^|[^\w\\]|${PLACEHOLDER})@)`, 'g');

/**
 * Neutralizes the directives in a body that a model wrote. When a host loads a skill, it substitutes `$ARGUMENTS` and
 * `$1`, executes the command after a `!` next to a backtick, and attaches the file after an `@`. Invisible characters
 * are removed first, because they could hide a directive. Idempotent.
 */
export function sanitizeSkillBody(body: string): string {
  return body
    .replaceAll('\t', '    ')
    .split(/\r?\n/)
    .map(removeInvisibleCharacters)
    .join('\n')
    .replace(BANG_BEFORE_COMMAND, '! ')
    .replace(BANG_AFTER_FENCE, ' !')
    .replace(FILE_MENTION, '\\@')
    .replace(UNESCAPED_ARGUMENT, '\\$&');
}
