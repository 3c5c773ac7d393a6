import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { AgentHost, HostAdapter, HostContext } from '../../runner/host.ts';
import type { ModelChoice } from '../../runner/run-spec.ts';
import { UserError } from '../../util/errors.ts';
import { VERSION } from '../../util/version.ts';
import { cacheApiKey } from './api-key-cache.ts';
import { claudeCodeConfiguration } from './configuration/index.ts';
import { getEndpointIdentity, readUserConnection, redactCredentials } from './connection.ts';
import { prepareEnvironment } from './environment.ts';
import { CLAUDE_INSTALLATION } from './executable.ts';
import { getFixturePolicy } from './fixture-policy.ts';
import { createGeneratorFactory } from './generator.ts';
import { findInstructionFiles, findProjectInstructionFile } from './instruction-files.ts';
import type { ClaudeContext, LaunchContext } from './launch.ts';
import { describeLogin, getSubscriptionPlan } from './login.ts';
import { createOfflineConnection, FIXED_PROVIDER_ENV } from './loopback.ts';
import { listManagedHookEvents, readManagedSettings } from './managed-settings.ts';
import { startSimulatedModel } from './mock-api/simulated-model.ts';
import { type ProcessState, startProbeProcess } from './process-state.ts';
import { connectProject } from './project-connection.ts';
import { createQualityCaseEngine } from './quality-cases/index.ts';
import { claudeCodeTranscripts } from './transcripts/index.ts';
import { createPluginUsageTracker } from './user-state.ts';
import { createWorkspace } from './workspace.ts';

const EFFORT_LEVELS = ['low', 'medium', 'high', 'xhigh', 'max'];

/** Reads the login and the managed settings from a process, before any prompt is sent. */
async function probeLogin(context: LaunchContext, choice: ModelChoice): Promise<ProcessState> {
  await using started = await startProbeProcess(context, createWorkspace(context.temporaryDirectory, []), choice);
  return started.state;
}

async function connect(hostContext: HostContext): Promise<AgentHost> {
  const { executable, temporaryDirectory, signal, simulation, model, effort, addNote } = hostContext;
  if (effort !== undefined && !EFFORT_LEVELS.includes(effort))
    throw new UserError(`--effort must be one of ${EFFORT_LEVELS.join(', ')}.`);
  await using resources = new AsyncDisposableStack();
  const server = simulation && resources.use(await startSimulatedModel(simulation.seed));
  const homeDirectory = join(temporaryDirectory, 'home');
  if (server) mkdirSync(homeDirectory);
  const project = server ? undefined : await connectProject(readUserConnection(process.env), hostContext);
  const baseConnection = project
    ? await cacheApiKey(project.connection, hostContext, resources)
    : createOfflineConnection(process.env, homeDirectory, server?.url ?? '');

  const probeConnection = { ...baseConnection, env: { ...baseConnection.env, ...(server && FIXED_PROVIDER_ENV) } };
  const state = await probeLogin({ ...hostContext, connection: probeConnection }, { model, effort });
  const { account = {} } = state;
  // `FIXED_PROVIDER_ENV` hides some managed settings from the probe.
  const managedSettings = { ...(server && readManagedSettings()), ...state.managedSettings };
  const connection = { ...baseConnection, managedSettings };
  const login = describeLogin(account, connection);
  const context: ClaudeContext = {
    ...{ executable, connection, account, temporaryDirectory, signal, addNote },
    isSimulated: simulation !== undefined,
    endpointIdentity: simulation
      ? ['simulated', VERSION, simulation.seed]
      : [getEndpointIdentity(connection), login.type, login.provider, getSubscriptionPlan(account)],
    sessionModel: { requested: model, resolved: state.model },
  };
  const pluginUsage = resources.use(createPluginUsageTracker(connection.env));
  const ownedResources = resources.move();
  return {
    login: simulation ? undefined : login,
    async prepareEnvironment(spec) {
      const skillDirectories = spec.targetSkills.map(({ directory }) => directory);
      project?.validatePaths([...skillDirectories, ...(spec.fixture ? [spec.fixture.sourceDirectory] : [])]);
      for (const { plugin } of [...spec.targetSkills, ...spec.competitorSkills])
        if (plugin) pluginUsage.trackPlugin(plugin.name);
      return await prepareEnvironment(context, spec);
    },
    managedSettings,
    managedHookEvents: listManagedHookEvents(managedSettings),
    findProjectConflict: project?.findConflict,
    prepareGenerator: createGeneratorFactory(context),
    qualityCases: createQualityCaseEngine(context, { model, effort }),
    redactSecrets: (text) => redactCredentials(text, connection),
    [Symbol.asyncDispose]: () => ownedResources.disposeAsync(),
  };
}

export const claudeCodeAdapter: HostAdapter = {
  id: 'claude-code',
  displayName: 'Claude Code',
  reportsCost: true,
  capabilities: {
    ...{ installed: true, hooks: true, hookText: true, instructions: true, fullRun: true, effort: true },
    ...{ projectSettings: true, priorMessages: true, caseFiles: true, workspaceReads: true },
  },
  installation: CLAUDE_INSTALLATION,
  // A process has 150 MB resident, most of it shared with the other processes.
  processMemoryMegabytes: 100,
  connect,
  getFixturePolicy,
  findInstructionFiles,
  findProjectInstructionFile,
  configuration: claudeCodeConfiguration,
  transcripts: claudeCodeTranscripts,
};
