import type { EvalCase } from '../../formats/eval-case.ts';
import { getCaseId } from '../../formats/eval-case.ts';
import type { HostEnvironment, HostProcess, Preflight } from '../../runner/host.ts';
import { listInstalledContents } from '../../runner/installed-configuration.ts';
import type { EnvironmentSpec, RunSpec } from '../../runner/run-spec.ts';
import { getSimulationSeed, listPriorMessages, RULES_VERSION } from '../../runner/run-spec.ts';
import { hashJson } from '../../util/hash.ts';
import { createCaseFilePreparer, findCaseFileProblem } from '../shared/case-files.ts';
import type { CasePreparer, PreparedCase } from '../shared/case-preparation.ts';
import { CasePreparations } from '../shared/case-preparation.ts';
import { startInPrivateCopy } from '../shared/private-run.ts';
import type { Workspace } from '../shared/workspace.ts';
import { sanitizeAgentFiles } from './agents.ts';
import { applyRoutingSettings } from './configuration/routing-settings.ts';
import { ConversationWriter } from './conversation.ts';
import { EventTranslator } from './event-translator.ts';
import { createHookPreparer } from './hooks/prompt-hooks.ts';
import { createToolHookRunner, listHookFingerprintInputs } from './hooks/tool-hooks.ts';
import type { ClaudeContext } from './launch.ts';
import { createIsolatedLaunch, getDenyRules } from './launch.ts';
import { findExternalMentions } from './mentions.ts';
import { SAMPLE_HEADER } from './mock-api/simulated-model.ts';
import { runPreflight } from './preflight.ts';
import type { Launch } from './process.ts';
import { startPromptProcess } from './prompt-process.ts';
import { imitateStoredLogin } from './simulated-login.ts';
import { createTranslatorOptions } from './skill-names.ts';
import { createWorkspace } from './workspace.ts';

const DEFAULT_MAX_ENTRY_LENGTH = 1536;

export function findCaseProblem(evalCase: EvalCase, workspace: Workspace, { commands }: Preflight): string | undefined {
  const { query } = evalCase;
  const external = findExternalMentions(query, workspace.directory).find(({ exists }) => exists);
  if (external)
    return `${external.mention} would send a file from outside the workspace to the model. Put the file in a --fixture directory, and mention it by its relative path.`;
  const command = /^\s*\/(\S+)/.exec(query)?.[1];
  if (command && commands.includes(command))
    return `/${command} runs a command, which tests no description. Write a plain request.`;
  return findCaseFileProblem(evalCase, workspace);
}

export async function prepareEnvironment(userContext: ClaudeContext, spec: EnvironmentSpec): Promise<HostEnvironment> {
  const baseContext = spec.installed && userContext.isSimulated ? imitateStoredLogin(userContext) : userContext;
  const connection = applyRoutingSettings(baseContext.connection, spec.routingSettings, spec.effort);
  const context = { ...baseContext, connection };
  const { targetSkills, competitorSkills, fixture, installed, maxTurns, fullRun } = spec;
  const skills = [...targetSkills, ...competitorSkills];
  const workspace = createWorkspace(context.temporaryDirectory, skills, fixture, spec);
  sanitizeAgentFiles(workspace.rootDirectory, fixture?.files ?? [], connection.settings.agent);
  const preflight = await runPreflight(context, workspace, spec);
  const translatorOptions = createTranslatorOptions(skills, workspace, preflight);
  // The order and shape of these values select the cache file. Append a new value only when it is set.
  const fingerprint = hashJson([
    RULES_VERSION,
    preflight.requestHash,
    preflight.model,
    context.endpointIdentity,
    fixture?.hash,
    [...translatorOptions.skillByName],
    targetSkills.map(({ listedName }) => listedName),
    // A skill with `paths` is not in the first request.
    [...workspace.entries.values()],
    getDenyRules(context.connection, workspace),
    maxTurns,
    spec.negativeMaxTurns,
    // Runs that were cached while `--full-run` denied every edit have the value true.
    fullRun && 'editable',
    ...(installed ? [workspace.personal?.files, listInstalledContents(installed)] : []),
    ...(spec.priorMessages ?? []),
    ...listHookFingerprintInputs(spec),
  ]);

  // Each preparer receives the result of the preceding ones.
  const preparers: CasePreparer[] = [
    createCaseFilePreparer(context.temporaryDirectory, spec),
    createHookPreparer(context, spec),
  ];
  const preparations = new CasePreparations(preparers, workspace, fingerprint, context.signal);
  const launches = new WeakMap<PreparedCase, Launch>();
  const createLaunch = ({ workspace: runWorkspace, replayHooks }: PreparedCase) =>
    createIsolatedLaunch({ ...context, replayHooks }, runWorkspace, spec, ['--max-turns', String(maxTurns)]);
  const conversationWriter = new ConversationWriter(context, spec);

  async function spawnRun(run: RunSpec, preparedCase: PreparedCase): Promise<HostProcess> {
    const { query } = run.evalCase;
    const runWorkspace = preparedCase.workspace;
    const launch = launches.getOrInsertComputed(preparedCase, createLaunch);
    const { workspace: caseWorkspace } = await preparations.prepareCase(run.evalCase);
    const messages = listPriorMessages(spec, run.evalCase);
    const resumeArgs = await conversationWriter.createArguments(messages, caseWorkspace, launch);
    const args = [...launch.args, ...resumeArgs];
    const env = {
      ...launch.env,
      ...(context.isSimulated && { ANTHROPIC_CUSTOM_HEADERS: `${SAMPLE_HEADER}: ${getSimulationSeed(run)}` }),
      // `findCaseProblem` rejects mentions of existing files. This covers paths that the CLI resolves differently.
      ...(findExternalMentions(query, launch.cwd).length > 0 && { CLAUDE_CODE_DISABLE_FILE_MENTIONS: '1' }),
    };
    const translator = new EventTranslator(
      runWorkspace === workspace ? translatorOptions : createTranslatorOptions(skills, runWorkspace, preflight),
    );
    return startPromptProcess({ ...launch, args, env }, query, translator, {
      workspaceDirectory: launch.cwd,
      allowsEdits: fullRun,
      runToolHooks: createToolHookRunner(context, spec, runWorkspace),
    });
  }

  return {
    spec,
    preflight: {
      ...preflight,
      maxEntryLength: Number(connection.settings.skillListingMaxDescChars) || DEFAULT_MAX_ENTRY_LENGTH,
    },
    findCaseProblem: (evalCase) => findCaseProblem(evalCase, workspace, preflight),
    getFingerprint: (evalCase) => preparations.getFingerprint(evalCase),
    prepareCase: (evalCase) => preparations.prepareCase(evalCase),
    // The request names the working directory, so full runs share only the prefix before it.
    getPromptCacheKeys: (evalCase) => [
      ...(fullRun ? [] : [`${workspace.directory}\n${getCaseId(evalCase)}`]),
      preflight.model,
    ],
    async startProcess(run) {
      const preparedCase = await preparations.prepareCase(run.evalCase);
      return fullRun
        ? startInPrivateCopy(context.temporaryDirectory, preparedCase, (privateCase) => spawnRun(run, privateCase))
        : spawnRun(run, preparedCase);
    },
  };
}
