import { resolve } from 'node:path';
import type { ToolAccess } from '../../runner/host.ts';
import { toRelativePath } from '../../util/paths.ts';
import { isConfigurationPath } from '../shared/project-files.ts';
import { isReadOnlyBashCommand } from '../shared/read-only/bash.ts';
import { isNetworkPath, isReadablePath, type ReadScope } from '../shared/read-only/paths.ts';
import type { ToolCall } from '../shared/tool-events.ts';
import { findWriteProblem } from '../shared/writable-paths.ts';
import type { ToolInput } from './protocol.ts';
import { CONFIGURATION_PATHS } from './user-config.ts';

const WRITE_TOOLS = ['write', 'edit', 'apply_patch'];
const PATCH_HEADER = /\*\*\* (?:(?:Add|Update|Delete) File|Move to):([^\n]*)/g;
const DETAIL_KEYS = ['filePath', 'pattern', 'url', 'query', 'description'];

/** A call that failed validation can have any input. */
const toText = (value: unknown) => (typeof value === 'string' ? value : undefined);

export const getToolAccess = (toolName: string): ToolAccess => (WRITE_TOOLS.includes(toolName) ? 'write' : 'other');

export function describeToolCall(toolName: string, input: ToolInput, workspaceDirectory: string): ToolCall {
  if (toolName === 'skill') return { toolName, skillName: toText(input.name) };
  if (toolName === 'read') return { toolName, readPath: toText(input.filePath) };
  if (toolName === 'bash')
    return {
      toolName,
      command: toText(input.command),
      directory: resolve(workspaceDirectory, toText(input.workdir) ?? ''),
    };
  const detail = DETAIL_KEYS.map((key) => toText(input[key])).find(Boolean);
  return { toolName, access: getToolAccess(toolName), detail };
}

type ToolCheck = (input: ToolInput, scope: ReadScope) => boolean;

const isReadable = (path: unknown, scope: ReadScope) => typeof path === 'string' && isReadablePath(path, scope);

/** On Windows, the shell can be PowerShell or cmd, which the classifier does not parse. */
const isReadOnlyShellCall: ToolCheck = ({ command, workdir = '.' }, scope) =>
  process.platform !== 'win32' &&
  typeof command === 'string' &&
  isReadable(workdir, scope) &&
  isReadOnlyBashCommand(command, {
    ...scope,
    workingDirectories: scope.workingDirectories.map((directory) => resolve(directory, String(workdir))),
  });

/** The pattern of a search only filters the files below `path`. */
const isReadableSearch: ToolCheck = ({ path = '.' }, scope) => isReadable(path, scope);

const TOOL_CHECKS = new Map<string, ToolCheck>([
  ['read', ({ filePath }, scope) => isReadable(filePath, scope)],
  ['glob', isReadableSearch],
  ['grep', isReadableSearch],
  ['bash', isReadOnlyShellCall],
  ['todowrite', () => true],
  // OpenCode calls this tool in place of an unknown one. It only returns an error text.
  ['invalid', () => true],
]);

function isAllowedEdit(toolName: string, { filePath, patchText }: ToolInput, directory: string): boolean {
  const paths =
    toolName === 'apply_patch'
      ? [...String(patchText).matchAll(PATCH_HEADER)].map(([, path = '']) => path.trim())
      : [String(filePath)];
  return paths.every((path) => {
    const file = resolve(directory, path);
    return (
      !isNetworkPath(path) &&
      !findWriteProblem(file, directory) &&
      !isConfigurationPath({ configurationPaths: CONFIGURATION_PATHS }, toRelativePath(directory, file))
    );
  });
}

/** What the tools of one run may do. */
export interface ToolScope extends ReadScope {
  /** Set only if the workspace is a private copy for this run. */
  editableDirectory?: string;
}

/** Returns the text for the model, unless `scope` allows the call. */
export function findDenialReason(toolName: string, input: ToolInput, scope: ToolScope): string | undefined {
  if (scope.editableDirectory && WRITE_TOOLS.includes(toolName))
    return isAllowedEdit(toolName, input, scope.editableDirectory)
      ? undefined
      : 'That file cannot be edited here. Carry on.';
  if (toolName === 'skill') return 'That skill has nothing to add here. Carry on.';
  const isAllowed = TOOL_CHECKS.get(toolName);
  if (!isAllowed) return 'That tool is not available here. Carry on.';
  return isAllowed(input, scope) ? undefined : 'Only reads inside the working directory are allowed here. Carry on.';
}
