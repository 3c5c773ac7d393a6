import { resolve, sep } from 'node:path';
import { isReadOnlyBashCommand } from '../shared/read-only/bash.ts';
import { isReadableGlob, isReadablePath, type ReadScope } from '../shared/read-only/paths.ts';
import { isReadOnlyPowerShellCommand } from '../shared/read-only/powershell.ts';
import { SEARCH_TOOLS, SHELL_TOOL, SKILL_TOOL, type ToolInput } from './stream.ts';

/** The CLI confines these to the workspace by itself. `update_topic` only sets a title. */
const HARMLESS_TOOLS = ['read_file', ...SEARCH_TOOLS, 'update_topic'];
const isReadOnlyCommand = process.platform === 'win32' ? isReadOnlyPowerShellCommand : isReadOnlyBashCommand;

function renderRule(rule: Record<string, unknown>): string {
  return ['[[rule]]', ...Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}`), ''].join(
    '\n',
  );
}

/** Removes every tool from the request. */
export const NO_TOOLS_POLICY = renderRule({ toolName: '*', decision: 'deny', priority: 950 });

/**
 * Offers every tool, as an interactive session does: a rule with `argsPattern` does not remove one from the request.
 * The CLI ignores a hook that fails, so a command runs only if the hook has added `approvalToken` to its input.
 */
export function createPolicy(approvalToken: string): string {
  return [
    { toolName: '*', decision: 'allow', priority: 900 },
    { toolName: '*', argsPattern: '.*', decision: 'deny', priority: 950 },
    { toolName: HARMLESS_TOOLS, argsPattern: '.*', decision: 'allow', priority: 960 },
    { toolName: SHELL_TOOL, argsPattern: approvalToken, allowRedirection: true, decision: 'allow', priority: 960 },
  ]
    .map(renderRule)
    .join('');
}

function isReadOnlyCall(toolName: string, input: ToolInput, scope: ReadScope): boolean {
  const { file_path, dir_path = '.', command, pattern, include_pattern, is_background } = input;
  const path = toolName === 'read_file' ? file_path : dir_path;
  if (typeof path !== 'string' || !isReadablePath(path, scope)) return false;
  if (toolName === 'glob') return isReadableGlob({ path, pattern }, scope);
  if (toolName === 'grep_search') return isReadableGlob({ path, pattern: include_pattern ?? '*' }, scope);
  if (toolName !== SHELL_TOOL) return HARMLESS_TOOLS.includes(toolName);
  const workingDirectories = scope.workingDirectories.map((directory) => resolve(directory, path));
  return !is_background && typeof command === 'string' && isReadOnlyCommand(command, { ...scope, workingDirectories });
}

/** Returns the response to a `BeforeTool` hook. It denies every call that is not a read in the workspace. */
export function authorizeToolCall(
  toolName: string,
  input: ToolInput,
  workspaceDirectory: string,
  approvalToken: string,
): object {
  if (toolName === SKILL_TOOL) return { decision: 'deny', reason: 'That skill has nothing to add here. Carry on.' };
  const scope = { readableDirectories: [workspaceDirectory], workingDirectories: [workspaceDirectory] };
  if (!isReadOnlyCall(toolName, input, scope))
    return { decision: 'deny', reason: 'Only reads inside the workspace are permitted here. Carry on.' };
  if (toolName !== SHELL_TOOL) return {};
  // The policy checks each part of a compound command, and passes no other parameter than `dir_path` to that check.
  const dir_path = [resolve(workspaceDirectory, String(input.dir_path ?? '.')), approvalToken, '..'].join(sep);
  return { hookSpecificOutput: { hookEventName: 'BeforeTool', tool_input: { command: input.command, dir_path } } };
}
