import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { HostContext } from '../../runner/host.ts';
import { isSameFile, listDirectoriesToRepositoryRoot } from '../../skills/directories.ts';
import { UserError } from '../../util/errors.ts';
import { isTrackedFile } from '../../util/git.ts';
import { toDisplayPath } from '../../util/paths.ts';
import { getHomeDirectory } from '../../util/platform.ts';
import { filterKeys } from '../shared/variables.ts';
import { quoteHelperPath } from './api-key-cache.ts';
import { pickRoutingValues } from './configuration/routing-settings.ts';
import { isTrustedDirectory, readState } from './configuration/settings-files.ts';
import {
  CLOUD_VARIABLE,
  type Connection,
  getEffectiveEnv,
  isInheritedVariable,
  LOGIN_SETTINGS,
  LOGIN_VARIABLE,
  usesCloudProvider,
} from './connection.ts';
import { getConfigDirectory, getSettingsEnv, readSettings } from './settings.ts';

/** A project's value for a variable or a helper command that selects the endpoint or the login. */
interface ProjectSetting {
  /** `env.NAME` for a variable. */
  key: string;
  value: string;
  file: string;
}

export interface ProjectConnection {
  connection: Connection;
  /** Throws if the project of one of `paths` sets an endpoint or a login other than that of `connection`. */
  validatePaths(paths: string[]): void;
  /** Implements `AgentHost.findProjectConflict`. */
  findConflict(directory: string): string | undefined;
}

const LOCAL_FILE_NAME = 'settings.local.json';
const HELPER_KEYS = LOGIN_SETTINGS.filter((key) => !key.startsWith('forceLogin'));

const getProjectDirectory = (settingsFile: string) => dirname(dirname(settingsFile));

/** Lists the settings files of the projects that contain `path`, lowest precedence first. */
function listSettingsFiles(path: string): string[] {
  const userDirectories = [getConfigDirectory(), join(getHomeDirectory(process.env), '.claude')];
  // A link can be in one project, and its target in another.
  return [...new Set([existsSync(path) ? realpathSync(path) : resolve(path), resolve(path)])]
    .flatMap((start) => listDirectoriesToRepositoryRoot(start).reverse())
    .map((directory) => join(directory, '.claude'))
    .filter((directory) => existsSync(directory) && !userDirectories.some((other) => isSameFile(directory, other)))
    .flatMap((directory) => ['settings.json', LOCAL_FILE_NAME].map((name) => join(directory, name)));
}

function readProjectSettings(path: string, userConnection: Connection): ProjectSetting[] {
  const files = listSettingsFiles(path).map((file) => ({ file, settings: readSettings(file) }));
  const usesCloud = [userConnection.env, ...files.map(({ settings }) => getSettingsEnv(settings))].some(
    usesCloudProvider,
  );
  const isLoginVariable = (name: string) => LOGIN_VARIABLE.test(name) || (usesCloud && CLOUD_VARIABLE.test(name));
  const projectSettings = files.flatMap(({ file, settings }) => [
    ...Object.entries(filterKeys(getSettingsEnv(settings), isLoginVariable)).map(([name, value]) => ({
      key: `env.${name}`,
      value,
      file,
    })),
    ...HELPER_KEYS.filter((key) => key in settings).map((key) => ({ key, value: String(settings[key]), file })),
  ]);
  return [...new Map(projectSettings.map((setting) => [setting.key, setting])).values()];
}

function getUserValue(connection: Connection, key: string): unknown {
  return (
    (key.startsWith('env.') ? getEffectiveEnv(connection)[key.slice('env.'.length)] : connection.settings[key]) ?? ''
  );
}

/** Names the first file and its keys, and no value, because a value can be a credential. */
function describeSettings(settings: ProjectSetting[]): string {
  const file = settings[0]?.file ?? '';
  const keys = settings.filter((setting) => setting.file === file).map(({ key }) => key);
  return `${toDisplayPath(file)} sets its own endpoint or login (${[...new Set(keys)].join(', ')})`;
}

/** Whether the user wrote `file`. A checkout can supply a tracked file, and a link or a submodule that leads to one. */
async function isUserOwnedFile(file: string): Promise<boolean> {
  const directory = realpathSync(getProjectDirectory(file));
  const isRegularPath = realpathSync(file) === join(directory, '.claude', LOCAL_FILE_NAME);
  if (basename(file) !== LOCAL_FILE_NAME || !isRegularPath || !isTrustedDirectory(directory, readState())) return false;
  return !(await isTrackedFile(file));
}

/** Applies the helper commands and all variables of the files, since a gateway can depend on any of them. */
function applyProjectSettings(connection: Connection, projectSettings: ProjectSetting[]): Connection {
  const variables: Record<string, string> = {};
  for (const file of new Set(projectSettings.map(({ file }) => file))) {
    const settings = readSettings(file);
    // Routing variables are applied for each environment, because `check` also runs their earlier values.
    const routingEnv = pickRoutingValues(settings).env ?? {};
    Object.assign(
      variables,
      filterKeys(getSettingsEnv(settings), (name) => isInheritedVariable(name) && !(name in routingEnv)),
    );
  }
  const helpers: Record<string, string> = {};
  for (const { key, value, file } of projectSettings) {
    const changeDirectory = `${process.platform === 'win32' ? 'cd /d' : 'cd'} ${quoteHelperPath(getProjectDirectory(file))}`;
    if (key.startsWith('env.')) variables[key.slice('env.'.length)] = value;
    else helpers[key] = value && `${changeDirectory} && ${value}`;
  }
  const { env, settings } = connection;
  return {
    env: { ...env, ...variables },
    settings: { ...settings, ...helpers, env: { ...settings.env, ...variables } },
  };
}

/**
 * Follows the endpoint and login of the projects of `contentPaths`. Ignoring them would send a project's content to the
 * user's personal endpoint, and following any file would let a fork redirect the user's key, so other cases throw.
 */
export async function connectProject(
  userConnection: Connection,
  { contentPaths = [], allowsProjectSettings }: HostContext,
): Promise<ProjectConnection> {
  const readSettingsOf = (paths: string[]) =>
    [...new Set(paths)].flatMap((path) => readProjectSettings(path, userConnection));
  const followedSettings = readSettingsOf(contentPaths).filter(
    ({ key, value }) => value !== getUserValue(userConnection, key),
  );
  for (const [file, settings] of Map.groupBy(followedSettings, ({ file }) => file))
    if (!allowsProjectSettings && !(await isUserOwnedFile(file)))
      throw new UserError(
        `${describeSettings(settings)}, so no request was sent. If you trust this file with your credentials, pass --project-settings. ` +
          `Without that flag, only an untracked .claude/${LOCAL_FILE_NAME} in a directory that you have trusted in Claude Code is followed.`,
      );

  const getActiveValue = (key: string) =>
    followedSettings.findLast((setting) => setting.key === key)?.value ?? getUserValue(userConnection, key);
  const describeConflict = (settings: ProjectSetting[]) => {
    const conflicts = settings.filter(({ key, value }) => value !== getActiveValue(key));
    return conflicts.length > 0 ? `${describeSettings(conflicts)}. Run the command in that project` : undefined;
  };
  function validatePaths(paths: string[]): void {
    const conflict = describeConflict(readSettingsOf(paths));
    if (conflict) throw new UserError(`${conflict}, and on its files only. No request was sent.`);
  }
  function findConflict(directory: string): string | undefined {
    const settings = readSettingsOf([directory]);
    const foreignSettings = followedSettings.filter(({ key }) => !settings.some((setting) => setting.key === key));
    if (foreignSettings.length === 0) return describeConflict(settings);
    return `${describeSettings(foreignSettings)}, which ${toDisplayPath(directory)} does not use. Run the command in that directory`;
  }
  validatePaths(contentPaths);
  return { connection: applyProjectSettings(userConnection, followedSettings), validatePaths, findConflict };
}
