import { resolve } from 'node:path';
import { parse } from 'unbash';
import type { Hook } from '../../../runner/hook.ts';
import { listCommands } from '../../shared/shell-reads.ts';
import { createRuleMatcher } from '../withheld-files/read-rules.ts';
import { matchesTool } from './read-hooks.ts';

/** With these constructs, a script can run commands that `listCommands` does not find. */
const INDIRECT_COMMAND = /`|[$<>]\(|\b(for|while|until|case|xargs|eval)\s/;

/** `*` matches any text. A final ` *` or `:*` also matches the command without arguments. */
function matchesScript(pattern: string, script: string): boolean {
  const prefix = pattern.replace(/[ :]\*$/, '');
  const expression = new RegExp(
    `^${prefix.split('*').map(RegExp.escape).join('.*')}${prefix === pattern ? '' : '( .*)?'}$`,
    's',
  );
  const commandLines = listCommands(parse(script)).map(({ name, args }) =>
    [name, ...args].flatMap((word) => (word && 'value' in word ? word.value : [])).join(' '),
  );
  return INDIRECT_COMMAND.test(script) || [script, ...commandLines].some((line) => expression.test(line));
}

function matchesPath(pattern: string, path: string, directory: string): boolean {
  const settings = { permissions: { deny: [`Read(${pattern})`] } };
  const source = { file: 'if', settings, workingDirectory: directory, rootDirectory: directory };
  return createRuleMatcher([source], 'deny')(resolve(directory, path)) !== undefined;
}

/** Whether the CLI would run `hook` for a tool call. An `if` rule that cannot be evaluated matches, so the hook decides. */
export function matchesToolCall(
  hook: Hook,
  toolName: string,
  { command, file_path }: Record<string, unknown>,
  projectDirectory: string,
): boolean {
  if (!matchesTool(hook, toolName)) return false;
  const pattern = /^\w+\((.+)\)$/s.exec(String(hook.definition.if))?.[1];
  if (pattern && toolName === 'Bash' && typeof command === 'string') return matchesScript(pattern, command);
  return !pattern || typeof file_path !== 'string' || matchesPath(pattern, file_path, projectDirectory);
}
