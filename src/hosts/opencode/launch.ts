import { existsSync, linkSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, extname, join } from 'node:path';
import { prepareFilePath } from '../../util/file-tree.ts';
import { omitRepositoryVariables } from '../../util/git.ts';
import { isInside, listAncestors } from '../../util/paths.ts';
import { getHomeDirectory } from '../../util/platform.ts';
import { type Env, filterKeys } from '../shared/variables.ts';
import type { Workspace } from '../shared/workspace.ts';
import { getLoginFile } from './login.ts';
import { getUserDirectory, type ProviderConfig } from './user-config.ts';

export const INSTRUCTION_FILE_NAMES: [string, ...string[]] = ['AGENTS.md', 'CLAUDE.md', 'CONTEXT.md'];
export const GENERATOR_AGENT = 'generator';

/** A provider can read any variable, so only those that configure OpenCode, its runtime or its tools are removed. */
const OMITTED_VARIABLE =
  /^(OPENCODE(?!_(API_KEY|AUTH_CONTENT|MODELS_\w+|DISABLE_MODELS_FETCH|GIT_BASH_PATH|GITLAB_\w+)$)|XDG_|BUN_|BASH_|OTEL_|(NODE_OPTIONS|ENV|ZDOTDIR|RIPGREP_CONFIG_PATH)$)/;
/** The SDKs of cloud providers read their logins from these directories in the home directory. */
const CLOUD_LOGIN_PATHS = ['.aws', '.azure', '.config/gcloud'];

const ISOLATION_ENV = {
  OPENCODE_DB: ':memory:',
  OPENCODE_DISABLE_AUTOUPDATE: '1',
  OPENCODE_DISABLE_AUTOCOMPACT: '1',
  OPENCODE_DISABLE_PROJECT_CONFIG: '1',
  OPENCODE_DISABLE_EXTERNAL_SKILLS: '1',
  OPENCODE_DISABLE_FFF: '1',
  OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER: '1',
};

function createServerConfig(providerConfig: ProviderConfig): object {
  // `opencode run` denies these tools too, which removes them from the request.
  const permission = { '*': 'ask', question: 'deny', plan_enter: 'deny', plan_exit: 'deny' };
  return {
    // Without this key, OpenCode rewrites the file.
    $schema: 'https://opencode.ai/config.json',
    ...providerConfig,
    plugin: [new URL(`plugin${extname(import.meta.filename)}`, import.meta.url).href],
    agent: {
      build: { ...providerConfig.agent?.build, permission },
      [GENERATOR_AGENT]: {
        mode: 'primary',
        prompt: 'Follow the instructions of the user.',
        permission: { '*': 'deny' },
      },
    },
  };
}

/** Returns the settings of one workspace. They override an organization's remote and managed configuration too. */
export function createProjectConfig({ directory, rootDirectory }: Workspace): object {
  const directories = [directory, ...listAncestors(directory)].filter((ancestor) => isInside(rootDirectory, ancestor));
  // `OPENCODE_DISABLE_PROJECT_CONFIG` also disables instruction files. Of their names, only the first that exists loads.
  const instructions = INSTRUCTION_FILE_NAMES.map((name) =>
    directories.map((ancestor) => join(ancestor, name)).filter(existsSync),
  ).find((files) => files.length > 0);
  return {
    ...{ instructions, skills: { paths: [join(directory, '.agents/skills')] } },
    ...{ mcp: {}, lsp: false, formatter: false, snapshot: false, share: 'disabled' },
  };
}

/** OpenCode writes its login file in place, so a refreshed token reaches the user's file through the link. */
function linkUserFiles(homeDirectory: string, userEnv: Env): void {
  const loginFile = getLoginFile(userEnv);
  // On Windows, a symbolic link to a file needs a privilege.
  const linkFile = process.platform === 'win32' ? linkSync : symlinkSync;
  if (existsSync(loginFile)) linkFile(loginFile, prepareFilePath(homeDirectory, '.local/share/opencode/auth.json'));
  for (const path of CLOUD_LOGIN_PATHS) {
    const target = join(getHomeDirectory(userEnv), path);
    if (existsSync(target)) symlinkSync(target, prepareFilePath(homeDirectory, path), 'junction');
  }
}

/** Writes the configuration to the empty directory `home.directory`, and returns the variables of the server. */
export function prepareHome(home: { directory: string; env: Env }, userEnv: Env, providerConfig: ProviderConfig): Env {
  const writeConfigFile = (path: string, content: object) =>
    writeFileSync(prepareFilePath(home.directory, `.config/opencode/${path}`), JSON.stringify(content), {
      mode: 0o600,
    });
  writeConfigFile('opencode.json', createServerConfig(providerConfig));
  // Without these two, OpenCode installs its plugin SDK from the npm registry before it loads a plugin.
  writeConfigFile('package-lock.json', { packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } });
  writeConfigFile('node_modules/.package-lock.json', {});
  linkUserFiles(home.directory, userEnv);
  // The cache has the model catalogue, ripgrep and the packages of providers, which would be downloaded again.
  const cacheDirectory = getUserDirectory(userEnv, 'CACHE');
  const noProxy = [userEnv.no_proxy ?? userEnv.NO_PROXY ?? [], '127.0.0.1'].flat().join(',');
  return {
    ...filterKeys(omitRepositoryVariables(userEnv), (name) => !OMITTED_VARIABLE.test(name)),
    ...{ ...home.env, ...ISOLATION_ENV, PWD: home.directory, NO_PROXY: noProxy, no_proxy: noProxy },
    ...(existsSync(cacheDirectory) && { XDG_CACHE_HOME: dirname(cacheDirectory) }),
  };
}
