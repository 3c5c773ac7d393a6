import { readFileSync } from 'node:fs';
import { glob, mkdir, realpath, rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { getErrorCode } from '../../util/errors.ts';
import { writeFileAtomically } from '../../util/files.ts';
import { getConfigDirectory, getStateFile } from './settings.ts';

/** The CLI truncates the name of a project directory after this length, and appends a hash. */
const MAX_DIRECTORY_NAME_LENGTH = 200;
const LOCK_TIMEOUT_MS = 2000;
const LOCK_RETRY_MS = 50;

/** Removes what the process with `sessionId` left in the user's configuration directory. Never rejects. */
export async function removeSessionFiles(
  env: NodeJS.ProcessEnv,
  workingDirectory: string,
  sessionId: string,
): Promise<void> {
  const cwd = getConfigDirectory(env);
  async function removeToolResults(): Promise<void> {
    const name = (await realpath(workingDirectory)).replace(/[^a-zA-Z0-9]/g, '-');
    const pattern = name.length > MAX_DIRECTORY_NAME_LENGTH ? `${name.slice(0, MAX_DIRECTORY_NAME_LENGTH)}*` : name;
    for await (const path of glob(`projects/${pattern}`, { cwd })) {
      await rm(join(cwd, path, sessionId), { recursive: true, force: true });
      // This fails while another run of the workspace has files there.
      await rmdir(join(cwd, path)).catch(() => {});
    }
  }
  await Promise.allSettled([rmdir(join(cwd, 'session-env', sessionId)), removeToolResults()]);
}

/** The CLI repairs a state file that is missing or invalid. */
function readPluginUsage(file: string): { pluginUsage?: Record<string, { usageCount?: number } | undefined> } {
  try {
    return { ...JSON.parse(readFileSync(file, 'utf8')) };
  } catch {
    return {};
  }
}

/** Takes the lock that the CLI holds while it writes `file`. Returns undefined if the lock is not available. */
async function lockStateFile(file: string): Promise<AsyncDisposable | undefined> {
  const lockDirectory = `${file}.lock`;
  for (let elapsedMs = 0; elapsedMs < LOCK_TIMEOUT_MS; elapsedMs += LOCK_RETRY_MS) {
    const errorCode = await mkdir(lockDirectory).catch(getErrorCode);
    if (!errorCode) return { [Symbol.asyncDispose]: () => rm(lockDirectory, { recursive: true, force: true }) };
    if (errorCode !== 'EEXIST') break;
    await sleep(LOCK_RETRY_MS);
  }
  return undefined;
}

/** The CLI adds a usage record to the user's state for each `--plugin-dir`. Disposal removes those of tracked plugins. */
export function createPluginUsageTracker(env: NodeJS.ProcessEnv) {
  const file = getStateFile(env);
  const isNewById = new Map<string, boolean>();
  return {
    /** Call it before a process loads the plugin. */
    trackPlugin(name: string): void {
      isNewById.getOrInsertComputed(`${name}@inline`, (id) => !readPluginUsage(file).pluginUsage?.[id]);
    },
    async [Symbol.asyncDispose](): Promise<void> {
      if (!isNewById.values().some(Boolean)) return;
      await using lock = await lockStateFile(file);
      if (!lock) return;
      const state = readPluginUsage(file);
      const entries = Object.entries(state.pluginUsage ?? {});
      const keptEntries = entries.filter(([id, record]) => !isNewById.get(id) || record?.usageCount !== 0);
      if (keptEntries.length < entries.length)
        writeFileAtomically(file, JSON.stringify({ ...state, pluginUsage: Object.fromEntries(keptEntries) }, null, 2));
    },
  };
}
