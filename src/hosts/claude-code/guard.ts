import { join } from 'node:path';
import { isReadOnlyBashCommand } from '../shared/read-only/bash.ts';
import type { ReadScope } from '../shared/read-only/paths.ts';
import {
  isNetworkPath,
  isReadableGlob,
  isReadableInput,
  isReadablePath,
  resolveInScope,
} from '../shared/read-only/paths.ts';
import { isReadOnlyPowerShellCommand } from '../shared/read-only/powershell.ts';
import { findWriteProblem } from '../shared/writable-paths.ts';
import type { HookInput } from './protocol.ts';
import { WRITE_TOOLS } from './tools.ts';

/**
 * Callbacks that the CLI waits for: one before each tool runs, one before each further request. While one is
 * unanswered, the run is blocked. If this process dies, no tool runs.
 */
export const GUARD_HOOKS = {
  PreToolUse: [{ hookCallbackIds: ['pre-tool-use'], onFailure: 'block' }],
  PostToolBatch: [{ hookCallbackIds: ['post-tool-batch'], onFailure: 'block' }],
};

/** What the tools of one run may do. */
export interface GuardOptions {
  /** The directory that the run starts in, and may read. */
  workspaceDirectory: string;
  /** Set only if `workspaceDirectory` is a private copy for this run. */
  allowsEdits?: boolean;
}

type ToolCheck = (input: Record<string, unknown>, scope: ReadScope) => boolean;

const TOOL_CHECKS = new Map<string, ToolCheck>([
  ['Read', ({ file_path }, scope) => isReadableInput(file_path, scope)],
  ['Grep', ({ path = '.' }, scope) => isReadableInput(path, scope)],
  ['Glob', isReadableGlob],
  ['Bash', ({ command }, scope) => typeof command === 'string' && isReadOnlyBashCommand(command, scope)],
  ['PowerShell', ({ command }, scope) => typeof command === 'string' && isReadOnlyPowerShellCommand(command, scope)],
  ['ToolSearch', () => true],
  ['StructuredOutput', () => true],
]);

function getReadScope({ cwd, transcript_path }: HookInput, { workspaceDirectory }: GuardOptions): ReadScope {
  // The CLI saves a long tool result next to the run's transcript, and tells the model to read it there.
  const resultDirectories = transcript_path ? [join(transcript_path.replace(/\.jsonl$/, ''), 'tool-results')] : [];
  return {
    readableDirectories: [workspaceDirectory, ...resultDirectories],
    workingDirectories: [cwd ?? workspaceDirectory],
  };
}

function isAllowedEdit(input: HookInput, options: GuardOptions): boolean {
  const { tool_name = '', tool_input = {} } = input;
  const path = tool_name === 'NotebookEdit' ? tool_input.notebook_path : tool_input.file_path;
  if (!options.allowsEdits || !WRITE_TOOLS.includes(tool_name) || typeof path !== 'string') return false;
  const scope = getReadScope(input, options);
  const trimmedPath = path.trim();
  return (
    !trimmedPath.startsWith('~') &&
    !isNetworkPath(trimmedPath) &&
    resolveInScope(trimmedPath, scope).every((file) => !findWriteProblem(file, options.workspaceDirectory))
  );
}

function findDenialReason(input: HookInput, options: GuardOptions): string | undefined {
  const { tool_name = '', tool_input = {} } = input;
  if (tool_name === 'Skill') return 'That skill has nothing to add here. Carry on.';
  const isDeniedEdit = options.allowsEdits && WRITE_TOOLS.includes(tool_name);
  if (isDeniedEdit) return 'That file cannot be edited here. Carry on.';
  const isAllowed = TOOL_CHECKS.get(tool_name);
  if (!isAllowed || tool_input.run_in_background) return 'That tool is not available here. Carry on.';
  const scope = getReadScope(input, options);
  if (isReadablePath('.', scope) && isAllowed(tool_input, scope)) return undefined;
  // The CLI's own denial says the same, so the model continues as it would without the guard.
  return (
    `Permission to use ${tool_name} has been denied because Claude Code is running in don't ask mode. ` +
    'You may try other tools that would naturally serve the same goal, but do not work around the intent of this denial. ' +
    "If the user's request cannot be completed without this permission, stop and explain why you need it."
  );
}

/**
 * Denies every call that is not a read in the workspace or an edit of a private copy, whatever the permission rules
 * allow: managed settings apply to every run. An empty response grants nothing, so the CLI's own checks still apply.
 * Deny rules apply to an allowed edit too.
 */
export function authorizeToolCall(input: HookInput, options: GuardOptions): object {
  if (input.hook_event_name === 'PreToolUse' && isAllowedEdit(input, options))
    return { hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'allow' } };
  const permissionDecisionReason = input.hook_event_name === 'PreToolUse' && findDenialReason(input, options);
  if (!permissionDecisionReason) return {};
  return { hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason } };
}
