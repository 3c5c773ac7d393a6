import { copyFileSync, existsSync, mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { prepareFilePath } from '../../util/file-tree.ts';
import type { PersonalLayout } from '../shared/entry-layout.ts';
import { countParents } from '../shared/entry-layout.ts';
import type { Env } from '../shared/variables.ts';
import { filterKeys } from '../shared/variables.ts';
import type { Workspace } from '../shared/workspace.ts';
import type { Connection } from './connection.ts';
import { readRequestState, readStateFile } from './login.ts';
import { getConfigDirectory, getStateFile } from './settings.ts';

/** The CLI starts with these copies of the organization's policy, and keeps them if the server does not answer. */
const POLICY_CACHE_FILES = ['remote-settings.json', 'policy-limits.json'];
const OMITTED_STATE_KEYS = ['projects', 'mcpServers'];

const statesByConnection = new WeakMap<Connection, Record<string, unknown>>();

/** The state of a real connection includes its API key and its account. A loopback connection gets no credential. */
function readUserState({ env, isLoopback }: Connection): Record<string, unknown> {
  if (isLoopback) return readRequestState(process.env);
  return filterKeys(readStateFile(getStateFile(env)), (key) => !OMITTED_STATE_KEYS.includes(key));
}

function createState(connection: Connection, { directory, rootDirectory }: Workspace, layout: PersonalLayout) {
  const approvals = [directory, rootDirectory].map((path) => [
    path.replaceAll('\\', '/'),
    { hasClaudeMdExternalIncludesApproved: true },
  ]);
  return {
    ...statesByConnection.getOrInsertComputed(connection, readUserState),
    skillUsage: layout.usageCounts,
    ...(layout.allowsExternalImports && { projects: Object.fromEntries(approvals) }),
  };
}

/**
 * Writes a configuration directory that has the personal files of `workspace` and no settings, and returns the variables
 * that select it. Returns undefined without `--installed`.
 */
export function createPersonalDirectory(
  temporaryDirectory: string,
  connection: Connection,
  workspace: Workspace,
): Env | undefined {
  const { personal } = workspace;
  if (!personal) return undefined;
  const { env, isLoopback } = connection;
  const files = [...personal.files, ...(isLoopback ? personal.homeFiles : [])];
  const parentCount = Math.max(0, ...files.map(({ path }) => countParents(path) - 1));
  const directory = join(mkdtempSync(join(temporaryDirectory, 'user')), 'home/'.repeat(parentCount), '.claude');
  mkdirSync(directory, { recursive: true });
  for (const { path, content } of files) writeFileSync(prepareFilePath(directory, path), content);
  const state = createState(connection, workspace, personal);
  writeFileSync(join(directory, '.claude.json'), JSON.stringify(state), { mode: 0o600 });
  if (isLoopback)
    return {
      CLAUDE_CONFIG_DIR: directory,
      // The preflight of a real connection keeps the user's home directory, as its runs do.
      ...(env.HOME?.startsWith(temporaryDirectory) && { HOME: dirname(directory), USERPROFILE: dirname(directory) }),
    };

  for (const name of POLICY_CACHE_FILES) {
    const file = join(getConfigDirectory(env), name);
    if (existsSync(file)) copyFileSync(file, join(directory, name));
  }
  return {
    CLAUDE_CONFIG_DIR: directory,
    // A refresh token is single-use, so the credentials are never copied. An empty value selects their default location.
    CLAUDE_SECURESTORAGE_CONFIG_DIR: env.CLAUDE_SECURESTORAGE_CONFIG_DIR ?? env.CLAUDE_CONFIG_DIR ?? '',
  };
}
