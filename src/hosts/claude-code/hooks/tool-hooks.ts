import { realpathSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Hook } from '../../../runner/hook.ts';
import type { EnvironmentSpec } from '../../../runner/run-spec.ts';
import { awaitAll } from '../../../util/promises.ts';
import type { Workspace } from '../../shared/workspace.ts';
import { copyWorkspace } from '../../shared/workspace-copy.ts';
import type { LaunchContext } from '../launch.ts';
import type { HookInput } from '../protocol.ts';
import { matchesToolCall } from './conditions.ts';
import { TOOL_EVENT } from './read-hooks.ts';
import { describeHook, type HookResult, runHook } from './run-hook.ts';

/** What the user's hooks decided about one tool call. An `allow` has no effect, so it is not represented. */
export interface ToolHookDecision {
  denialReason?: string;
  /** With the paths of the workspace. */
  updatedInput?: Record<string, unknown>;
  additionalContext?: string;
}

export type ToolHookRunner = (input: HookInput, signal: AbortSignal) => Promise<ToolHookDecision>;

/** The hooks that protect restored files stay in effect when they are removed from `spec.hooks`. */
function listToolHooks({ hooks = [], fixture }: EnvironmentSpec): Hook[] {
  const toolHooks = [...(fixture?.toolHooks ?? []), ...hooks].filter(({ event }) => event === TOOL_EVENT);
  return [...new Map(toolHooks.map((hook) => [JSON.stringify(hook), hook])).values()];
}

/** Returns the inputs of the environment's fingerprint. Empty without tool hooks and hook text. */
export function listHookFingerprintInputs(spec: EnvironmentSpec): object[] {
  return [
    ...listToolHooks(spec).map(({ hash }) => ({ toolHook: hash })),
    ...(spec.hookText ? [{ hookText: spec.hookText }] : []),
  ];
}

function replaceDirectory<Value>(value: Value, directory: string, replacement: string): Value {
  return JSON.parse(JSON.stringify(value), (_, item) =>
    typeof item === 'string' ? item.replaceAll(directory, () => replacement) : item,
  );
}

function getDecision(hook: Hook, result: HookResult, { addNote }: LaunchContext): ToolHookDecision {
  if (result.status === 'blocked') return { denialReason: result.reason };
  if (result.status === 'failed') {
    addNote?.(
      `${describeHook(hook)} ${result.problem}, so the tool call was denied. Fix the hook, and repeat the command with --fresh.`,
    );
    return { denialReason: `[${hook.command}]: ${result.problem}` };
  }
  const { permissionDecision, permissionDecisionReason, updatedInput, additionalContext } =
    result.response.hookSpecificOutput ?? {};
  // No user can answer an `ask`.
  const isDenied = permissionDecision !== undefined && permissionDecision !== 'allow';
  return {
    denialReason: isDenied ? String(permissionDecisionReason ?? '') : undefined,
    updatedInput,
    additionalContext,
  };
}

/**
 * Returns a function that asks the `PreToolUse` hooks about a tool call in `workspace`, or undefined if there are none.
 * They run in the real project and receive its paths, because their rules name those paths.
 */
export function createToolHookRunner(
  context: LaunchContext,
  spec: EnvironmentSpec,
  workspace: Workspace,
): ToolHookRunner | undefined {
  const hooks = listToolHooks(spec);
  if (hooks.length === 0) return undefined;
  const workingPath = relative(workspace.rootDirectory, workspace.directory);

  async function runToolHooks(input: HookInput, signal: AbortSignal, rootDirectory: string): Promise<ToolHookDecision> {
    const projectDirectory = join(rootDirectory, workingPath);
    const realInput = replaceDirectory(input, workspace.rootDirectory, rootDirectory);
    const { tool_name = '', tool_input = {}, cwd = projectDirectory } = realInput;
    const invocation = { input: { ...realInput, cwd, permission_mode: 'default' }, projectDirectory, signal };
    const decisions = await awaitAll(
      hooks
        .filter((hook) => matchesToolCall(hook, tool_name, tool_input, projectDirectory))
        .map(async (hook) => getDecision(hook, await runHook(hook, invocation), context)),
    );
    const denial = decisions.find(({ denialReason }) => denialReason !== undefined);
    const decision = {
      denialReason: denial && (denial.denialReason || 'Blocked by hook'),
      updatedInput: decisions.findLast(({ updatedInput }) => updatedInput)?.updatedInput,
      additionalContext: decisions.flatMap(({ additionalContext }) => additionalContext || []).join('\n') || undefined,
    };
    return replaceDirectory(decision, rootDirectory, workspace.rootDirectory);
  }

  return async (input, runSignal) => {
    const signal = AbortSignal.any([context.signal, runSignal]);
    if (spec.project) return await runToolHooks(input, signal, realpathSync(spec.project.rootDirectory));
    // Without a project, a hook must not write to the workspace that the runs share.
    await using copy = await copyWorkspace(context.temporaryDirectory, workspace);
    return await runToolHooks(input, signal, copy.rootDirectory);
  };
}

/** Combines the user's hooks with the guard. A hook can deny or change a call, and the guard then checks the result. */
export async function authorizeWithHooks(
  input: HookInput,
  runToolHooks: ToolHookRunner,
  authorize: (input: HookInput) => { hookSpecificOutput?: object },
  signal: AbortSignal,
): Promise<object> {
  // No skill runs here, so a hook that counts or prepares skill calls must not see one.
  if (input.hook_event_name !== TOOL_EVENT || input.tool_name === 'Skill') return authorize(input);
  const { denialReason, updatedInput, additionalContext } = await runToolHooks(input, signal).catch(
    (error): ToolHookDecision => ({ denialReason: `The hooks could not be run: ${error}` }),
  );
  const output = denialReason
    ? { permissionDecision: 'deny', permissionDecisionReason: denialReason }
    : { updatedInput, ...authorize({ ...input, tool_input: updatedInput ?? input.tool_input }).hookSpecificOutput };
  return { hookSpecificOutput: { hookEventName: TOOL_EVENT, additionalContext, ...output } };
}
