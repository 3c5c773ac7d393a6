import type { Shell } from '../platform.ts';
import { detectShell } from '../platform.ts';

function quoteForPosix(text: string): string {
  // zsh, the default shell of macOS, expands a leading `=`.
  if (/^(?!=)[\w@%+=:,./-]+$/.test(text)) return text;
  if (!/\p{Cc}/u.test(text)) return `'${text.replaceAll("'", "'\\''")}'`;
  const escapeBytes = (character: string) =>
    [...Buffer.from(character)].map((byte) => `\\x${byte.toString(16).padStart(2, '0')}`).join('');
  return `$'${text.replace(/[\\']/g, '\\$&').replace(/\p{Cc}/gu, (character) => (character === '\n' ? '\\n' : escapeBytes(character)))}'`;
}

/** PowerShell parses a bare number or `-name` itself, and treats typographic quotes as quotes. */
function quoteForPowerShell(text: string): string {
  if (/^(--)?[a-z][\w=:./\\-]*$/i.test(text)) return text;
  if (!/\p{Cc}/u.test(text)) return `'${text.replace(/['‘-‛]/g, '$&$&')}'`;
  const escapeControl = (character: string) => (character === '\n' ? '`n' : `$([char]${character.charCodeAt(0)})`);
  return `"${text.replace(/[`$"“-„]/g, '`$&').replace(/\p{Cc}/gu, escapeControl)}"`;
}

export function quoteForShell(text: string, shell: Shell): string {
  return shell === 'powershell' ? quoteForPowerShell(text) : quoteForPosix(text);
}

/** Quotes one argument for the user's shell. Only for commands that are printed: the result is never executed. */
export function quoteShellArgument(text: string): string {
  return quoteForShell(text, detectShell());
}

/** Returns a command line for the user's shell. */
export function formatCommand(...args: string[]): string {
  return args.map(quoteShellArgument).join(' ');
}
