import { existsSync, lstatSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import type { Login } from '../../runner/host.ts';
import { getStats, isSameFile } from '../../skills/directories.ts';
import { UserError } from '../../util/errors.ts';
import { readText } from '../../util/files.ts';
import { isTrackedFile } from '../../util/git.ts';
import { listAncestors, toDisplayPath } from '../../util/paths.ts';
import { getHomeDirectory } from '../../util/platform.ts';
import type { ConnectionContext } from '../shared/definition.ts';
import { type Env, filterKeys } from '../shared/variables.ts';
import { CONFIGURATION_DIRECTORY, getSettingsFile, readSettings, type Settings } from './settings.ts';

/** How the user's `gemini` reaches a model. */
export interface UserConnection {
  /** The variables that select the endpoint and the account. */
  env: Env;
  /** The value of `security.auth.selectedType`. */
  authType: string | undefined;
  model: string | undefined;
  settings: Settings;
  /** The names of the instruction files that load in addition to GEMINI.md. */
  instructionFileNames: string[];
  configurationDirectory: string;
}

/** A project's value that selects an endpoint or a login. `key` is the name of a variable, or `AUTH_TYPE_KEY`. */
interface ProjectValue {
  file: string;
  key: string;
  value: string;
}

/** Selects the endpoint, the proxy or the account. */
const CONNECTION_VARIABLE =
  /^(GEMINI_(API_|CLI_(CUSTOM_HEADERS|USE_COMPUTE_ADC)$|FORCE_\w*FILE_STORAGE$)|GOOGLE_(API_KEY|APPLICATION_CREDENTIALS|CLOUD_|GEMINI_|GENAI_|VERTEX_)|CODE_ASSIST_|CLOUD_SHELL$|CLOUDSDK_CONFIG$|(HTTPS?|NO)_PROXY$)/i;
/** These cannot redirect the user's credentials. The CLI also accepts them from a directory that is not trusted. */
const ACCOUNT_VARIABLE = /^(GEMINI_API_KEY|GOOGLE_API_KEY|GOOGLE_CLOUD_(PROJECT|LOCATION))$/;
/** Keys and tokens are excluded, so that rotating one keeps the cached runs. */
const ENDPOINT_VARIABLE =
  /^(GOOGLE_(\w+_BASE_URL|GENAI_|CLOUD_(PROJECT|LOCATION))|CODE_ASSIST_|GEMINI_CLI_CUSTOM_HEADERS)/;
const AUTH_TYPE_KEY = 'security.auth.selectedType';
export const API_KEY_AUTH_TYPE = 'gemini-api-key';
export const GOOGLE_AUTH_TYPE = 'oauth-personal';

const isConnectionVariable = (name: string) => CONNECTION_VARIABLE.test(name);
const readEnvFile = (file: string | undefined): Env => (file ? parseEnv(readText(file, 1)) : {});

/** The CLI reads only the first file that it finds. */
function findEnvFile(directories: string[], ignoresPlainFiles = false): string | undefined {
  const paths = [join(CONFIGURATION_DIRECTORY, '.env'), ...(ignoresPlainFiles ? [] : ['.env'])];
  return directories
    .flatMap((directory) => paths.map((path) => join(directory, path)))
    .find((file) => getStats(file)?.isFile());
}

/** Returns `path` and its ancestors, nearest first, without the directories that have the user's own configuration. */
function listProjectDirectories(path: string, homeDirectories: string[]): string[] {
  return [resolve(path), ...listAncestors(resolve(path))].filter(
    (directory) => getStats(directory)?.isDirectory() && !homeDirectories.some((home) => isSameFile(directory, home)),
  );
}

function readProject(directories: string[], processEnv: Env, { advanced }: Settings) {
  const envFile = findEnvFile(directories, advanced?.ignoreLocalEnv);
  const variables = filterKeys(readEnvFile(envFile), (name) => isConnectionVariable(name) && !(name in processEnv));
  const directory = directories.find((candidate) => existsSync(getSettingsFile(candidate)));
  const settings = directory ? readSettings(directory) : {};
  const values: ProjectValue[] = [
    ...Object.entries(variables).map(([key, value = '']) => ({ file: envFile ?? '', key, value })),
    { file: getSettingsFile(directory ?? ''), key: AUTH_TYPE_KEY, value: settings.security?.auth?.selectedType ?? '' },
  ];
  return { settings, values: values.filter(({ value }) => value !== '') };
}

/** Messages name the key and never the value, which can be a credential. */
async function validateProjectValues(values: ProjectValue[], allowsProjectSettings = false): Promise<void> {
  for (const { file, key, value } of values) {
    const problem = `${toDisplayPath(file)} sets its own endpoint or login (${key})`;
    const conflict = values.find((other) => other.key === key && other.value !== value);
    if (conflict)
      throw new UserError(
        `${problem}, and ${toDisplayPath(conflict.file)} sets another, so no request was sent. Run the command on the files of one project only.`,
      );
    const isOwnFile = async () =>
      ![file, dirname(file)].some((path) => lstatSync(path).isSymbolicLink()) && !(await isTrackedFile(file));
    if (!allowsProjectSettings && !(ACCOUNT_VARIABLE.test(key) && (await isOwnFile())))
      throw new UserError(
        `${problem}, so no request was sent. If you trust this file with your credentials, pass --project-settings.`,
      );
  }
}

function inferAuthType(env: Env): string | undefined {
  if (env.GOOGLE_GENAI_USE_GCA === 'true') return GOOGLE_AUTH_TYPE;
  if (env.GOOGLE_GENAI_USE_VERTEXAI === 'true') return 'vertex-ai';
  if (env.GEMINI_API_KEY) return API_KEY_AUTH_TYPE;
  return [env.CLOUD_SHELL, env.GEMINI_CLI_USE_COMPUTE_ADC].includes('true') ? 'compute-default-credentials' : undefined;
}

/**
 * Reads the user's login, provider and model. A project's own login is followed or refused, because ignoring it would
 * send the project's content to the user's personal account.
 */
export async function readUserConnection(context: ConnectionContext): Promise<UserConnection> {
  const { env: processEnv, contentPaths = [], allowsProjectSettings, simulation } = context;
  const homeDirectory = processEnv.GEMINI_CLI_HOME || getHomeDirectory(processEnv);
  const settings = readSettings(homeDirectory);
  const userEnv = { ...readEnvFile(findEnvFile([homeDirectory])), ...processEnv };
  const projects = [...new Set(contentPaths)].map((path) =>
    readProject(listProjectDirectories(path, [homeDirectory, getHomeDirectory()]), processEnv, settings),
  );
  const userAuthType = settings.security?.auth?.selectedType;
  const userValues: Env = { ...userEnv, [AUTH_TYPE_KEY]: userAuthType ?? inferAuthType(userEnv) };
  const projectValues = projects
    .flatMap(({ values }) => values)
    .filter(({ key, value }) => !simulation && value !== userValues[key]);
  await validateProjectValues(projectValues, allowsProjectSettings);
  const followedValues = Object.fromEntries(projectValues.map(({ key, value }) => [key, value]));
  const env = filterKeys({ ...userEnv, ...followedValues }, isConnectionVariable);
  const fileName = projects.findLast((project) => project.settings.context?.fileName)?.settings.context?.fileName;
  return {
    env,
    settings,
    authType: followedValues[AUTH_TYPE_KEY] ?? userAuthType ?? inferAuthType(env),
    model: userEnv.GEMINI_MODEL || settings.model?.name,
    // A name with a separator could load a file from outside the workspace.
    instructionFileNames: [fileName ?? settings.context?.fileName ?? []]
      .flat()
      .filter((name) => /^[\w. -]+$/.test(name)),
    configurationDirectory: join(homeDirectory, CONFIGURATION_DIRECTORY),
  };
}

/** The values can contain secrets, so use them only as hash input. */
export function getEndpointIdentity({ env, authType }: UserConnection): unknown {
  return [authType, Object.entries(filterKeys(env, (name) => ENDPOINT_VARIABLE.test(name))).sort()];
}

export function describeLogin({ env, authType }: UserConnection): Login {
  if (authType === undefined) return { type: 'none', provider: 'google', description: 'none' };
  if (authType === GOOGLE_AUTH_TYPE) return { type: 'subscription', provider: 'google', description: 'Google account' };
  if (authType === 'vertex-ai') return { type: 'cloud', provider: 'vertex', description: 'Vertex AI credentials' };
  if (authType !== API_KEY_AUTH_TYPE) return { type: 'cloud', provider: 'google', description: authType };
  const description = `${env.GEMINI_API_KEY ? 'API key from GEMINI_API_KEY' : 'stored API key'}, billed per token`;
  const hostname = URL.parse(env.GOOGLE_GEMINI_BASE_URL ?? '')?.hostname;
  return hostname
    ? { type: 'api-key', provider: 'gateway', description: `${description}; gateway ${hostname}` }
    : { type: 'api-key', provider: 'google', description };
}
