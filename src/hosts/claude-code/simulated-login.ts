import { pickRoutingValues } from './configuration/routing-settings.ts';
import { pickFeatureVariables, readStoredLogin } from './configuration/stored-login.ts';
import type { ClaudeContext } from './launch.ts';
import { createOfflineConnection } from './loopback.ts';
import type { Settings } from './settings.ts';

/** Gives the simulated model's placeholder login the user's plan and variables, because the listing depends on them. */
export function imitateStoredLogin(context: ClaudeContext): ClaudeContext {
  const { connection: userConnection, account } = readStoredLogin();
  const { HOME = '', ANTHROPIC_BASE_URL = '' } = context.connection.env;
  const env = {
    ...createOfflineConnection(process.env, HOME, ANTHROPIC_BASE_URL, account).env,
    ...pickFeatureVariables(userConnection),
    ...pickRoutingValues({ env: userConnection.env } as Settings).env,
  };
  return { ...context, account, connection: { ...context.connection, env } };
}
