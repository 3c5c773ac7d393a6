import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { HostContext } from '../../runner/host.ts';
import type { ModelChoice } from '../../runner/run-spec.ts';
import { isolateGitVariables } from '../../util/git.ts';
import { listAncestors } from '../../util/paths.ts';
import type { Workspace } from '../shared/workspace.ts';
import type { Connection } from './connection.ts';
import { findExecutable } from './executable.ts';
import type { Account } from './login.ts';
import { getLoopbackOverrides } from './loopback.ts';
import { listManagedMcpServers } from './managed-settings.ts';
import { createPersonalDirectory } from './personal-directory.ts';
import type { Launch } from './process.ts';

/** What every Claude Code process of one command shares. */
export interface LaunchContext extends Pick<HostContext, 'executable' | 'temporaryDirectory' | 'signal' | 'addNote'> {
  connection: Connection;
  /** The login that the preflight imitates. Defaults to an API key. */
  account?: Account;
  /** The `hooks` setting that prints recorded outputs. No other file that the process loads may declare a hook. */
  replayHooks?: object;
  /** Makes the preflight return its transcript. */
  savesTranscript?: boolean;
}

/** A `LaunchContext` that is connected to a model. */
export interface ClaudeContext extends LaunchContext {
  isSimulated: boolean;
  /** Part of every cache fingerprint. */
  endpointIdentity: unknown;
  /** The value of `--model`, and the model that it selects with the user's login. */
  sessionModel: { requested?: string; resolved?: string };
}

const INSTRUCTION_FILES = ['CLAUDE.md', 'CLAUDE.local.md', 'AGENTS.md', '.claude/CLAUDE.md', '.claude/rules/**'];

/** The fixture omits the denied files. With these rules, the CLI reports such a file as denied instead of missing. */
export function getDenyRules({ settings }: Connection, { denyRules }: Workspace): string[] {
  return [...(settings.permissions?.deny ?? []), ...denyRules];
}

/** The CLI reads a backslash as a path separator, so special characters become wildcards instead of being escaped. */
const toGlob = (directory: string) => directory.replace(/[()[\]{}!+@|*]/g, '?');

/** Creates a launch that has the workspace and the connection, and none of the user's own files, hooks, rules or servers. */
export function createIsolatedLaunch(
  { executable, connection, temporaryDirectory, signal, replayHooks }: LaunchContext,
  workspace: Workspace,
  { model, effort }: ModelChoice,
  args: string[] = [],
  settingSources = 'project',
): Launch {
  const loopback = getLoopbackOverrides(connection);
  const settingsFile = join(temporaryDirectory, `settings-${randomUUID()}.json`);
  const personalEnv = createPersonalDirectory(temporaryDirectory, connection, workspace);
  const mcpServerNames = listManagedMcpServers();
  const settings = {
    ...loopback.settings,
    ...(mcpServerNames && { deniedMcpServers: mcpServerNames.map((serverName) => ({ serverName })) }),
    permissions: { deny: getDenyRules(connection, workspace) },
    hooks: replayHooks,
    disableAllHooks: !replayHooks,
    autoMemoryEnabled: false,
    claudeMdExcludes: [
      ...[connection.settings.claudeMdExcludes ?? []].flat(),
      ...[temporaryDirectory, ...listAncestors(temporaryDirectory)].flatMap((directory) =>
        INSTRUCTION_FILES.map((file) => join(toGlob(directory), file).replaceAll('\\', '/')),
      ),
    ],
  };
  writeFileSync(settingsFile, JSON.stringify(settings), { mode: 0o600 });
  return {
    executable: findExecutable(executable, connection.env),
    args: [
      // CLAUDE.local.md needs `local`. Neither the workspace nor the personal directory has a settings file.
      ...['--setting-sources', personalEnv ? 'user,project,local' : settingSources, '--settings', settingsFile],
      ...['--permission-mode', 'dontAsk'],
      // `managed-mcp.json` excludes all other servers, and the CLI then rejects this flag.
      ...(mcpServerNames ? [] : ['--strict-mcp-config']),
      ...loopback.args,
      ...workspace.pluginDirectories.map((directory) => `--plugin-dir=${directory}`),
      ...(model ? [`--model=${model}`] : []),
      ...(effort ? [`--effort=${effort}`] : []),
      ...args,
    ],
    cwd: workspace.directory,
    env: {
      ...isolateGitVariables(connection.env),
      ...loopback.env,
      ...personalEnv,
      // The variable takes precedence over the flag.
      ...(effort && { CLAUDE_CODE_EFFORT_LEVEL: undefined }),
      CLAUDE_CODE_TMPDIR: temporaryDirectory,
      PWD: workspace.directory,
      DISABLE_AUTOUPDATER: '1',
      // A response from a fallback model would be paid for and discarded, and would hide the original error.
      CLAUDE_CODE_NO_MODEL_FALLBACK: '1',
    },
    signal,
  };
}
