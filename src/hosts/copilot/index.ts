import { join } from 'node:path';
import envPaths from 'env-paths';
import { HOST_NAMES } from '../../formats/hosts.ts';
import type { HostAdapter } from '../../runner/host.ts';
import { UserError } from '../../util/errors.ts';
import { createHostAdapter } from '../shared/adapter.ts';
import type { ConnectionContext, HostConnection, HostDefinition } from '../shared/definition.ts';
import { findInstructionFiles } from '../shared/project-files.ts';
import { explainEntry, MAX_DESCRIPTION_LENGTH } from './explain-entry.ts';
import { probeModel, startProcess } from './launch.ts';
import { copilotProtocol } from './protocol.ts';
import { readUserConnection } from './user-connection.ts';

const EFFORT_LEVELS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];
const RULE_FILE = /(^|\/)(\.github\/(instructions|agents)|\.claude\/(rules|agents))\/.*\.md$/;

/** The CLI unpacks 235 MB on first use, so all processes share the user's cache, even those of `--offline`. */
function getPackageCacheDirectory(): string {
  const { COPILOT_PKG_CACHE_HOME, COPILOT_CACHE_HOME } = process.env;
  return COPILOT_PKG_CACHE_HOME || COPILOT_CACHE_HOME || envPaths('copilot', { suffix: '' }).cache;
}

function openConnection({ env, model, effort, simulation, temporaryDirectory }: ConnectionContext): HostConnection {
  if (effort !== undefined && !EFFORT_LEVELS.includes(effort))
    throw new UserError(`--effort must be one of ${EFFORT_LEVELS.join(', ')}.`);
  const user = readUserConnection(env, model);
  const probedModels = new Map<string | undefined, Promise<string>>();
  return {
    login: user.login,
    identity: user.identity,
    secrets: user.secrets,
    env: {
      COPILOT_PKG_CACHE_HOME: getPackageCacheDirectory(),
      COPILOT_AUTO_UPDATE: 'false',
      // Otherwise the CLI runs the user's shell profile.
      COPILOT_DISABLE_LOGIN_SHELL_ENV: '1',
      // Otherwise a large workspace starts an indexing server.
      USE_TGREP: 'false',
      NODE_COMPILE_CACHE: join(temporaryDirectory, 'copilot-compile-cache'),
    },
    async startProcess(request) {
      if (simulation) return startProcess(user, { ...request, model: request.model ?? 'simulated' });
      if (request.purpose !== 'preflight') return startProcess(user, request);
      // The default model depends on the account. The probe also reports a missing login before any run.
      const probedModel =
        user.login.provider === 'github'
          ? await probedModels.getOrInsertComputed(request.model, () => probeModel(user, request))
          : undefined;
      const preflightModel = request.model ?? user.model ?? probedModel;
      if (!preflightModel)
        throw new UserError('COPILOT_PROVIDER_BASE_URL is set without a model. Pass --model, or set COPILOT_MODEL.');
      return startProcess(user, { ...request, model: preflightModel });
    },
  };
}

const copilotDefinition: HostDefinition = {
  id: 'copilot',
  displayName: HOST_NAMES.copilot,
  reportsCost: false,
  capabilities: {
    ...{ installed: false, hooks: false, hookText: false, projectSettings: false },
    ...{ instructions: true, fullRun: true, effort: true, priorMessages: true, caseFiles: true, workspaceReads: true },
  },
  installation: { executable: 'copilot', installCommand: 'npm install -g @github/copilot', minVersion: '1.0.102' },
  processMemoryMegabytes: 340,
  configurationPaths: [
    ...['.copilot', '.vscode/mcp.json'],
    ...['skills', 'hooks', 'copilot', 'extensions', 'plugin', 'mcp.json', 'lsp.json'].map((name) => `.github/${name}`),
  ],
  instructionFileNames: ['AGENTS.md', '.github/copilot-instructions.md', 'CLAUDE.md', 'GEMINI.md'],
  maxEntryLength: MAX_DESCRIPTION_LENGTH,
  protocol: copilotProtocol,
  explainEntry,
  openConnection,
};

export const copilotAdapter: HostAdapter = {
  ...createHostAdapter(copilotDefinition),
  findInstructionFiles(paths, readFile) {
    const { sharedPaths, localPaths } = findInstructionFiles(copilotDefinition, paths, readFile);
    return { sharedPaths: sharedPaths.union(new Set(paths.filter((path) => RULE_FILE.test(path)))), localPaths };
  },
};
