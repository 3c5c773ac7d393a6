import { type EvalCase, getCaseId, getWorkspacePath } from '../../formats/eval-case.ts';
import type { HostEnvironment, StructuredOutputGenerator } from '../../runner/host.ts';
import type { EnvironmentSpec, ModelChoice } from '../../runner/run-spec.ts';
import { getSimulationSeed, listPriorMessages, RULES_VERSION } from '../../runner/run-spec.ts';
import type { Skill } from '../../skills/skill.ts';
import { hashJson } from '../../util/hash.ts';
import { createCaseFilePreparer, findCaseFileProblem } from './case-files.ts';
import { CasePreparations, type PreparedCase } from './case-preparation.ts';
import type { HostDefinition } from './definition.ts';
import { type Launcher, launchProcess } from './launcher.ts';
import { runPreflight } from './preflight.ts';
import { startInPrivateCopy } from './private-run.ts';
import { createWorkspaceConventions, isConfigurationPath } from './project-files.ts';
import { planStandardEntries } from './standard-entries.ts';
import { createGenerationPrompt, GENERATION_INSTRUCTIONS, readJsonReply } from './text-generator.ts';
import { type Workspace, writeWorkspace } from './workspace.ts';

function findCaseProblem(definition: HostDefinition, evalCase: EvalCase, workspace: Workspace): string | undefined {
  const file = evalCase.files?.find((caseFile) => isConfigurationPath(definition, getWorkspacePath(caseFile)));
  if (file)
    return `the path ${JSON.stringify(file.path)} in "files" would configure ${definition.displayName}, and so could run code. Use another path.`;
  return definition.findQueryProblem?.(evalCase.query, workspace) ?? findCaseFileProblem(evalCase, workspace);
}

function createWorkspace(
  { definition, temporaryDirectory }: Launcher,
  skills: Skill[],
  spec: Partial<EnvironmentSpec>,
) {
  const layout = planStandardEntries(skills, definition);
  return writeWorkspace(temporaryDirectory, layout, createWorkspaceConventions(definition), spec);
}

export async function prepareEnvironment(launcher: Launcher, spec: EnvironmentSpec): Promise<HostEnvironment> {
  const { definition, temporaryDirectory, signal, simulationUrl } = launcher;
  const { targetSkills, competitorSkills, model, effort } = spec;
  const skills = [...targetSkills, ...competitorSkills];
  const workspace = createWorkspace(launcher, skills, spec);
  const { preflight, requestHash } = await runPreflight(launcher, workspace, skills, spec);
  // The order and shape of these values select the cache file. Append a new value only when it is set.
  const fingerprint = hashJson([
    ...[RULES_VERSION, definition.id, launcher.endpointIdentity, requestHash, preflight.model],
    // `requestHash` omits dates, which a description or the instructions can contain too.
    ...[
      spec.fixture?.hash,
      [...workspace.entries],
      spec.instructions,
      targetSkills.map(({ listedName }) => listedName),
    ],
    ...[spec.maxTurns, spec.negativeMaxTurns, spec.fullRun, spec.priorMessages, launcher.hostOptions ?? {}],
  ]);
  const preparers = [createCaseFilePreparer(temporaryDirectory, spec)];
  const preparations = new CasePreparations(preparers, workspace, fingerprint, signal);
  return {
    spec,
    preflight,
    findCaseProblem: (evalCase) => findCaseProblem(definition, evalCase, workspace),
    getFingerprint: (evalCase) => preparations.getFingerprint(evalCase),
    prepareCase: (evalCase) => preparations.prepareCase(evalCase),
    getPromptCacheKeys: (evalCase) => [`${workspace.directory}\n${getCaseId(evalCase)}`, preflight.model],
    async startProcess(run) {
      const { evalCase } = run;
      const preparedCase = await preparations.prepareCase(evalCase);
      const launchRun = ({ workspace: runWorkspace }: PreparedCase) =>
        launchProcess(
          launcher,
          {
            ...{ purpose: 'run', prompt: evalCase.query, model, effort, resolvedModel: preflight.model },
            priorMessages: listPriorMessages(spec, evalCase),
            workspace: runWorkspace,
            allowsEdits: spec.fullRun,
            loopbackUrl: simulationUrl && `${simulationUrl}/${getSimulationSeed(run)}`,
          },
          skills,
        );
      return spec.fullRun ? startInPrivateCopy(temporaryDirectory, preparedCase, launchRun) : launchRun(preparedCase);
    },
  };
}

export async function prepareGenerator(launcher: Launcher, choice: ModelChoice): Promise<StructuredOutputGenerator> {
  const { definition, simulationUrl, endpointIdentity } = launcher;
  const workspace = createWorkspace(launcher, [], {});
  const model = simulationUrl ? 'simulated' : (await runPreflight(launcher, workspace, [], choice)).preflight.model;
  const request = { ...choice, purpose: 'generation' as const, priorMessages: [], workspace, resolvedModel: model };
  return {
    model,
    getFingerprint: (role) =>
      hashJson(['ask', definition.id, endpointIdentity, model, choice.effort, GENERATION_INSTRUCTIONS, role]),
    async startProcess(taskPrompt, jsonSchema) {
      const prompt = createGenerationPrompt(taskPrompt, jsonSchema);
      return readJsonReply(await launchProcess(launcher, { ...request, prompt, loopbackUrl: simulationUrl }, []));
    },
  };
}
