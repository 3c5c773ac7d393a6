import { randomUUID } from 'node:crypto';
import { join, relative } from 'node:path';
import type { EvalCase } from '../../../formats/eval-case.ts';
import { getCaseId } from '../../../formats/eval-case.ts';
import type { Hook } from '../../../runner/hook.ts';
import type { EnvironmentSpec } from '../../../runner/run-spec.ts';
import { UserError } from '../../../util/errors.ts';
import { hashJson } from '../../../util/hash.ts';
import { awaitAll } from '../../../util/promises.ts';
import type { CasePreparer } from '../../shared/case-preparation.ts';
import type { Workspace } from '../../shared/workspace.ts';
import type { LaunchContext } from '../launch.ts';
import { createHookWorkspace } from './hook-workspace.ts';
import { PROMPT_EVENTS } from './read-hooks.ts';
import type { HookOutput } from './replay.ts';
import { createReplayHooks, createTextOutput, insertPlaceholders, validateReplayPolicy } from './replay.ts';
import { describeHook, type HookResult, quoteOutput, runHook } from './run-hook.ts';

/** The outputs of each hook input, for each command. A command is identified by its signal. */
const recordingsByCommand = new WeakMap<AbortSignal, Map<string, Promise<HookOutput[]>>>();

function getOutput(hook: Hook, result: HookResult, query: string): string {
  if (result.status === 'ok') return result.stdout;
  const [problem, remedy] =
    result.status === 'failed'
      ? [result.problem, 'Fix the hook']
      : [`blocked the prompt${quoteOutput(result.reason)}`, 'Change the query'];
  throw new UserError(
    `${describeHook(hook)} ${problem}, for the query${quoteOutput(query)}. ${remedy}, or omit --hooks.`,
  );
}

/** Returns the outputs in the order in which the hooks exited, which is their order in the plain CLI's request. */
async function recordOutputs(
  { temporaryDirectory, signal }: LaunchContext,
  spec: EnvironmentSpec,
  workspace: Workspace,
  { query }: EvalCase,
): Promise<HookOutput[]> {
  await using copy = await createHookWorkspace(temporaryDirectory, workspace, spec);
  const sessionId = randomUUID();
  const sessionInput = {
    session_id: sessionId,
    transcript_path: join(temporaryDirectory, `${sessionId}.jsonl`),
    cwd: copy.directory,
    session_root_dir: copy.directory,
  };
  const outputs: HookOutput[] = [];
  async function recordOutput(hook: Hook): Promise<void> {
    const { event } = hook;
    const isSessionStart = event === 'SessionStart';
    const eventInput = isSessionStart
      ? { source: 'startup' }
      : { prompt_id: randomUUID(), permission_mode: 'default', prompt: query };
    const result = await runHook(hook, {
      input: { ...sessionInput, hook_event_name: event, ...eventInput },
      projectDirectory: copy.directory,
      env: isSessionStart ? { CLAUDE_ENV_FILE: join(temporaryDirectory, `${sessionId}.sh`) } : {},
      signal,
    });
    const text = getOutput(hook, result, query);
    if (text.trim()) outputs.push({ event, text: insertPlaceholders(text, copy.rootDirectory, sessionId) });
  }
  for (const event of PROMPT_EVENTS)
    await awaitAll((spec.hooks ?? []).filter((hook) => hook.event === event).map(recordOutput));
  return outputs;
}

/** Runs the prompt hooks of `spec` for each case, and makes the runs replay their outputs and `spec.hookText`. */
export function createHookPreparer(context: LaunchContext, spec: EnvironmentSpec): CasePreparer {
  const hooks = (spec.hooks ?? []).filter(({ event }) => PROMPT_EVENTS.includes(event));
  const textOutputs = spec.hookText ? [createTextOutput(spec.hookText)] : [];
  const isNeeded = hooks.length + textOutputs.length > 0;
  if (isNeeded) validateReplayPolicy(context);
  const recordings = recordingsByCommand.getOrInsert(context.signal, new Map());

  function getRecording(evalCase: EvalCase, workspace: Workspace): Promise<HookOutput[]> {
    const workingPath = relative(workspace.rootDirectory, workspace.directory);
    const key = hashJson([
      hooks,
      getCaseId(evalCase),
      spec.project,
      workingPath,
      spec.fixture?.hash,
      spec.instructions,
    ]);
    return recordings.getOrInsertComputed(key, () => recordOutputs(context, spec, workspace, evalCase));
  }

  return {
    affectsFingerprint: hooks.length > 0,
    appliesTo: () => isNeeded,
    async prepare(evalCase, previous) {
      const recordedOutputs = hooks.length > 0 ? await getRecording(evalCase, previous.workspace) : [];
      const outputs = [...recordedOutputs, ...textOutputs];
      if (outputs.length === 0) return previous;
      // The order is a race in the plain CLI too, so it must not invalidate cached runs.
      const sortedOutputs = recordedOutputs.map((output) => JSON.stringify(output)).sort();
      return {
        ...previous,
        replayHooks: createReplayHooks(context.temporaryDirectory, previous.workspace, outputs),
        fingerprintInputs: [...previous.fingerprintInputs, ...sortedOutputs],
      };
    },
  };
}
