import { resolve } from 'node:path';
import { execa } from 'execa';
import { UserError } from '../../util/errors.ts';
import type { Provider, UserConfig } from './user-config.ts';

/**
 * Returns a function that resolves to the output of a provider's `auth.command`. The command runs here and not in each
 * process, because it needs the user's home directory and variables. Each token is appended to `secrets`.
 */
export function createTokenReader(
  { command, args, cwd, timeout_ms, refresh_interval_ms }: NonNullable<Provider['auth']>,
  { directory, env, providerId }: UserConfig,
  secrets: string[],
): () => Promise<string> {
  let cached: { token: Promise<string>; expiryTime: number } | undefined;

  async function runCommand(): Promise<string> {
    const options = { cwd: resolve(directory, cwd), env, extendEnv: false, input: '', timeout: timeout_ms };
    const { failed, stdout } = await execa(command, args, { ...options, reject: false });
    if (failed || !stdout.trim())
      throw new UserError(`model_providers.${providerId}.auth: "${command}" returned no token. Run it to see why.`);
    secrets.push(stdout.trim());
    return stdout.trim();
  }

  return () => {
    if (!cached || performance.now() >= cached.expiryTime)
      cached = { token: runCommand(), expiryTime: performance.now() + (refresh_interval_ms || Infinity) };
    return cached.token;
  };
}
