import { createNotInstalledError, type HostInstallation } from '../../runner/host-installation.ts';
import { UserError } from '../../util/errors.ts';
import { resolveExecutable } from '../shared/executable.ts';

/** The first version that denies a tool call when the guard does not respond. */
export const MIN_CLAUDE_VERSION = '2.1.317';

export const CLAUDE_INSTALLATION: HostInstallation = {
  executable: 'claude',
  installCommand: 'npm install -g @anthropic-ai/claude-code',
  minVersion: MIN_CLAUDE_VERSION,
};

export function createSpawnError(executable: string, cause: string | undefined): UserError {
  const host = { displayName: 'Claude Code', installation: CLAUDE_INSTALLATION };
  return createNotInstalledError(host, executable, String(cause), '--claude-path');
}

/** `cause` includes the stderr text of the process, which names a policy that refuses the login or a flag. */
export function createStartupError(executable: string, cause: string): UserError {
  const isExplained = cause.includes(': ') && !/unknown option/i.test(cause);
  return isExplained ? new UserError(`Cannot start "${executable}": ${cause}`) : createSpawnError(executable, cause);
}

export function findExecutable(executable: string, env: NodeJS.ProcessEnv, platform = process.platform): string {
  const path = resolveExecutable(executable, env, platform);
  if (path) return path;
  throw createSpawnError(executable, 'no such executable');
}
