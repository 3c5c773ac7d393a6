import type { AgentHost, HostAdapter, HostContext, StructuredOutputGenerator } from '../../runner/host.ts';
import { VERSION } from '../../util/version.ts';
import type { HostDefinition } from './definition.ts';
import { prepareEnvironment, prepareGenerator } from './environment.ts';
import { createPrivateHome, findHostExecutable, type Launcher, readHostVersion } from './launcher.ts';
import { createFixturePolicy, createWorkspaceConventions, findInstructionFiles } from './project-files.ts';
import { startSimulatedModel } from './simulated-model.ts';
import { listSecretValues, redactSecretValues } from './variables.ts';

async function connectHost(definition: HostDefinition, hostContext: HostContext): Promise<AgentHost> {
  const { temporaryDirectory, simulation } = hostContext;
  const executable = findHostExecutable(definition, hostContext.executable, process.env);
  await using resources = new AsyncDisposableStack();
  const env = simulation ? resources.use(createPrivateHome(temporaryDirectory, process.env)).env : { ...process.env };
  const server = simulation && resources.use(await startSimulatedModel(definition.protocol, simulation.seed));
  // The model can select the provider, and with it the login.
  const model = hostContext.models?.[0] ?? hostContext.model;
  const context = { ...hostContext, model, executable, env, simulationUrl: server?.url };
  const connection = await definition.openConnection(context);
  resources.defer(async () => await connection[Symbol.asyncDispose]?.());
  const launcher: Launcher = {
    ...{ ...context, definition, connection },
    hostVersion: await readHostVersion(definition, context, connection),
    endpointIdentity: simulation ? ['simulated', VERSION, simulation.seed] : connection.identity,
    redactSecrets: (text) => redactSecretValues(text, [...(connection.secrets ?? []), ...listSecretValues(env)]),
  };
  const generators = new Map<string, Promise<StructuredOutputGenerator>>();
  const ownedResources = resources.move();
  return {
    login: simulation ? undefined : connection.login,
    isCostUnreported: connection.isCostUnreported,
    prepareEnvironment: (spec) => prepareEnvironment(launcher, spec),
    prepareGenerator: (choice) =>
      generators.getOrInsertComputed(`${choice.model}\n${choice.effort}`, () => prepareGenerator(launcher, choice)),
    redactSecrets: launcher.redactSecrets,
    [Symbol.asyncDispose]: () => ownedResources.disposeAsync(),
  };
}

export function createHostAdapter(definition: HostDefinition): HostAdapter {
  return {
    ...definition,
    connect: (context) => connectHost(definition, context),
    getFixturePolicy: (projectDirectory) => createFixturePolicy(definition, projectDirectory),
    findInstructionFiles: (paths, readFile) => findInstructionFiles(definition, paths, readFile),
    findProjectInstructionFile: createWorkspaceConventions(definition).findProjectInstructionFile,
  };
}
