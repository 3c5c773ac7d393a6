import type { RoutingKeys } from './skill.ts';

const ESC = '\\x1b';
const STRING_TERMINATOR = `\\x9c|${ESC}\\\\|$`;

const TERMINAL_ESCAPE = new RegExp(
  [
    `(${ESC}+\\[|\\x9b)[^@-~]*[@-~]?`,
    `(${ESC}+\\]|\\x9d).*?(\\x07|${STRING_TERMINATOR})`,
    `(${ESC}+[PX^_]|[\\x90\\x98\\x9e\\x9f]).*?(${STRING_TERMINATOR})`,
    `${ESC}+([ -/].?|[0-~])?`,
  ].join('|'),
  'gs',
);

const INVISIBLE_CHARACTER = '[\\p{C}\\p{Zl}\\p{Zp}\\p{Default_Ignorable_Code_Point}]';
const VIRAMA = '[\\u094d\\u09cd\\u0a4d\\u0acd\\u0b4d\\u0bcd\\u0c4d\\u0ccd\\u0d4d\\u0dca]';

/** Invisible characters that are part of an emoji, or of an Arabic-script or Indic word. The listing preserves them. */
const PRESERVED_SEQUENCE = [
  '(?=\\p{Emoji})\\p{RGI_Emoji}',
  '(?<=\\p{Script=Arabic})\\u200c(?=\\p{Script=Arabic})',
  `(?<=${VIRAMA})[\\u200c\\u200d](?=\\p{L})`,
].join('|');

/** Like the listing, it removes terminal escapes and replaces each sequence of invisible characters with one space. */
export function removeInvisibleCharacters(text: string): string {
  // The emoji pattern is slow to compile, and few texts need it.
  const needsPreservation = /\u200c|\u200d|\ufe0f|\u{e007f}/u.test(text);
  const pattern = new RegExp(`(${needsPreservation ? PRESERVED_SEQUENCE : '(?!)'})|${INVISIBLE_CHARACTER}+`, 'gv');
  return text.replace(TERMINAL_ESCAPE, '').replace(pattern, (_, preservedText?: string) => preservedText ?? ' ');
}

/** Returns the text after `- name: ` in the listing, before any truncation. */
export function formatListedText({ description, when_to_use }: RoutingKeys): string {
  const text = [description.trim(), ...(when_to_use ? [when_to_use] : [])].map(removeInvisibleCharacters).join(' - ');
  return text.replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
