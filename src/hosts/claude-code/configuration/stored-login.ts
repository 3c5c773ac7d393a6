import { filterKeys } from '../../shared/variables.ts';
import { type Connection, readUserConnection } from '../connection.ts';
import { type Account, readStoredAccount } from '../login.ts';
import { readManagedSettings } from '../managed-settings.ts';
import { mergeSettings } from './routing-settings.ts';
import { readSettingsFiles } from './settings-files.ts';

/** These variables disable feature flags, and with them some bundled skills. */
const FEATURE_VARIABLE = /^(DISABLE_(TELEMETRY|GROWTHBOOK)|DO_NOT_TRACK|CLAUDE_CODE_DISABLE_\w+)$/;

/** Reads the login that Claude Code would use in `projectDirectory` from files, so that no request is sent. */
export function readStoredLogin(projectDirectory?: string): { connection: Connection; account: Account } {
  const connection = { ...readUserConnection(process.env), managedSettings: readManagedSettings(process.env) };
  const settings = readSettingsFiles(projectDirectory)
    .map((file) => file.settings)
    .reduce(mergeSettings, {});
  return { connection, account: readStoredAccount({ ...connection, settings }) };
}

export const pickFeatureVariables = ({ env }: Connection) => filterKeys(env, (name) => FEATURE_VARIABLE.test(name));
