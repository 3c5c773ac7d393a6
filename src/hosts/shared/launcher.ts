import { mkdirSync, mkdtempSync } from 'node:fs';
import { basename, join } from 'node:path';
import { execa } from 'execa';
import type { HostProcess } from '../../runner/host.ts';
import { createNotInstalledError, validateHostVersion } from '../../runner/host-installation.ts';
import type { Skill } from '../../skills/skill.ts';
import { removeDirectory } from '../../util/temporary-directory.ts';
import type { ConnectionContext, HostConnection, HostDefinition, ProcessRequest } from './definition.ts';
import { resolveExecutable } from './executable.ts';
import { describeExit, type SpawnOptions, spawnJsonLineProcess } from './json-line-process.ts';
import { createSkillResolver } from './standard-entries.ts';
import { attachResources } from './stream-process.ts';
import { createLoopbackProxyEnv, type Env, filterKeys, NETWORK_VARIABLE, SYSTEM_VARIABLE } from './variables.ts';

/** What all processes of one command share. `executable` is an absolute path. */
export interface Launcher extends ConnectionContext {
  definition: HostDefinition;
  connection: HostConnection;
  /** The value of `HostConnection.identity`, or the seed of the simulated model. */
  endpointIdentity: unknown;
  hostVersion: string;
  redactSecrets(text: string): string;
}

export type LaunchRequest = Omit<ProcessRequest, 'homeDirectory' | 'resolveSkillName' | 'findSkillByPath' | 'spawn'>;

const VERSION_TIMEOUT_MS = 60_000;

export function findHostExecutable(definition: HostDefinition, executable: string, env: Env): string {
  const path = resolveExecutable(executable, env);
  if (!path) throw createNotInstalledError(definition, executable, 'no such executable');
  return path;
}

/** Creates an empty home directory, and the system variables of a process that uses it. */
export function createPrivateHome(temporaryDirectory: string, userEnv: Env) {
  const rootDirectory = mkdtempSync(join(temporaryDirectory, 'h'));
  const [directory, tmp] = [join(rootDirectory, 'home'), join(rootDirectory, 'tmp')];
  for (const path of [directory, tmp]) mkdirSync(path);
  const env: Env = {
    ...filterKeys(userEnv, (name) => SYSTEM_VARIABLE.test(name)),
    ...{ HOME: directory, USERPROFILE: directory, TMPDIR: tmp, TEMP: tmp, TMP: tmp },
  };
  return { directory, env, [Symbol.asyncDispose]: () => removeDirectory(rootDirectory) };
}

export async function readHostVersion(
  definition: HostDefinition,
  { executable, temporaryDirectory, env, signal }: ConnectionContext,
  connection: HostConnection,
): Promise<string> {
  await using home = createPrivateHome(temporaryDirectory, env);
  const result = await execa(executable, ['--version'], {
    ...{ cwd: home.directory, env: { ...home.env, ...connection.env }, extendEnv: false, reject: false },
    ...{ input: '', timeout: VERSION_TIMEOUT_MS, cancelSignal: signal },
  });
  signal.throwIfAborted();
  const version = /\d+\.\d+\.\d+/.exec(result.stdout ?? '')?.[0];
  if (!version) throw createNotInstalledError(definition, executable, describeExit('--version', result));
  validateHostVersion(definition, executable, version);
  return version;
}

/** Starts a process with its own home directory. `skills` are those of `request.workspace`. */
export async function launchProcess(launcher: Launcher, request: LaunchRequest, skills: Skill[]): Promise<HostProcess> {
  const { executable, temporaryDirectory, signal, connection } = launcher;
  const { workspace, loopbackUrl } = request;
  await using stack = new AsyncDisposableStack();
  const home = stack.use(createPrivateHome(temporaryDirectory, launcher.env));
  const children = stack.use(new AsyncDisposableStack());
  const networkEnv = loopbackUrl
    ? createLoopbackProxyEnv(new URL(loopbackUrl).origin)
    : filterKeys(launcher.env, (name) => NETWORK_VARIABLE.test(name));

  function spawn<Line>(args: string[], options: SpawnOptions = {}) {
    const cwd = workspace.directory;
    const env = { ...home.env, ...networkEnv, PWD: cwd, ...connection.env, ...options.env };
    return children.use(
      spawnJsonLineProcess<Line>(basename(executable), { ...options, executable, args, cwd, env, signal }),
    );
  }

  const resolver = createSkillResolver(skills, workspace);
  const hostProcess = stack.use(
    await connection.startProcess({ ...request, ...resolver, homeDirectory: home.directory, spawn }),
  );
  return attachResources(hostProcess, stack.move());
}
