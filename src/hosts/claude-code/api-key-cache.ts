import { mkdtempSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import type { HostContext } from '../../runner/host.ts';
import { replaceFile } from '../../util/replace-file.ts';
import type { Connection } from './connection.ts';

const DEFAULT_TTL_MS = 300_000;
const MIN_TTL_MS = 1000;
const MAX_TTL_MS = 2 ** 31 - 1;
const HELPER_TIMEOUT_MS = 600_000;

/** Quotes a path for the shell that runs helper commands: `sh`, or `cmd.exe` on Windows. */
export function quoteHelperPath(path: string, platform: NodeJS.Platform = process.platform): string {
  return platform === 'win32' ? `"${path}"` : `'${path.replaceAll("'", "'\\''")}'`;
}

/**
 * Returns a command that prints the cached key, or runs `helper` if there is none. A process asks a second time only
 * when its key was rejected or has expired, so on POSIX that call runs `helper` too, and replaces the cached key.
 */
export function buildCachedHelper(
  helper: string,
  directory: string,
  platform: NodeJS.Platform = process.platform,
): string {
  const quotedDirectory = quoteHelperPath(directory, platform);
  if (platform === 'win32') return `type ${quotedDirectory}\\key 2>nul || ${helper}`;
  return [
    `d=${quotedDirectory}`,
    'mkdir "$d/$PPID" 2>/dev/null && cat "$d/key" 2>/dev/null && exit',
    `key=$(sh -c ${quoteHelperPath(helper, platform)}) || exit`,
    'printf %s "$key" | tee "$d/$PPID/key" && mv "$d/$PPID/key" "$d/key"',
  ].join('\n');
}

/** Every process would run `apiKeyHelper`. This runs it once per refresh interval, until `resources` is disposed. */
export async function cacheApiKey(
  connection: Connection,
  { temporaryDirectory, signal }: Pick<HostContext, 'temporaryDirectory' | 'signal'>,
  resources: Pick<DisposableStack, 'use' | 'defer'>,
): Promise<Connection> {
  const { env, settings } = connection;
  const { apiKeyHelper: helper } = settings;
  const ttlMs = Number(env.CLAUDE_CODE_API_KEY_HELPER_TTL_MS || DEFAULT_TTL_MS);
  if (typeof helper !== 'string' || !helper || !(ttlMs >= MIN_TTL_MS)) return connection;

  const directory = mkdtempSync(join(temporaryDirectory, 'login'));
  const keyFile = join(directory, 'key');
  const refreshKey = async () => {
    const { stdout, failed } = await execa(helper, {
      ...{ shell: true, cwd: directory, env, extendEnv: false, stdin: 'ignore' },
      ...{ reject: false, timeout: HELPER_TIMEOUT_MS, cancelSignal: signal },
    });
    // Without the file, the CLI runs the helper itself, and reports its error.
    if (failed || !stdout) rmSync(keyFile, { force: true });
    else replaceFile(keyFile, stdout, { mode: 0o600, fsync: false });
  };
  await refreshKey();
  resources.use(setInterval(() => refreshKey().catch(() => {}), Math.min(ttlMs, MAX_TTL_MS)));
  return { ...connection, settings: { ...settings, apiKeyHelper: buildCachedHelper(helper, directory) } };
}
