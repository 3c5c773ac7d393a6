import { UserError } from '../util/errors.ts';

export interface HostInstallation {
  /** The name to look up on PATH. */
  executable: string;
  /** Installs or updates the host, such as `npm install -g @openai/codex`. */
  installCommand: string;
  minVersion: string;
}

interface InstallableHost {
  displayName: string;
  installation: HostInstallation;
}

/** The host's executable is missing or too old. `inspect --host all` reports this error and continues. */
export class HostNotInstalledError extends UserError {}

/** `cause` is a phrase such as "no such executable". */
export function createNotInstalledError(
  { displayName, installation: { minVersion, installCommand } }: InstallableHost,
  executable: string,
  cause: string,
  pathFlag = '--host-path',
): HostNotInstalledError {
  return new HostNotInstalledError(
    `Cannot start "${executable}" (${cause}). Install ${displayName} ${minVersion} or later with "${installCommand}", or pass its executable with ${pathFlag}.`,
  );
}

/** Throws if `version`, such as `1.2.3`, is below the host's minimum. */
export function validateHostVersion(host: InstallableHost, executable: string, version: string): void {
  if (version.localeCompare(host.installation.minVersion, 'en', { numeric: true }) < 0)
    throw createNotInstalledError(host, executable, `version ${version} is too old`);
}
