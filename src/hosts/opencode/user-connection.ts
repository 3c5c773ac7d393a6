import { join } from 'node:path';
import { UserError } from '../../util/errors.ts';
import type { ConnectionContext } from '../shared/definition.ts';
import { type Env, filterKeys } from '../shared/variables.ts';
import { MODEL_REMEDY } from './errors.ts';
import { describeLogin, getLoginFile, readCredentials, readJsonFile, separateSecrets } from './login.ts';
import { getConfiguredModel, getUserDirectory, parseModelName, readUserConfig } from './user-config.ts';

const ENDPOINT_VARIABLE =
  /_(BASE_URL|ENDPOINT|RESOURCE_NAME)$|^AWS_(REGION|PROFILE)$|^(GOOGLE_CLOUD|VERTEX)_(PROJECT|LOCATION)$/;

function readRecentModel(env: Env): string | undefined {
  const stateFile = join(getUserDirectory(env, 'STATE'), 'model.json');
  const model = readJsonFile<{ recent: { providerID: string; modelID: string }[] }>(stateFile)?.recent?.[0];
  return model && `${model.providerID}/${model.modelID}`;
}

/** Reads the user's providers, and describes the logins that the selected models use. */
export function readUserConnection({ env, model, models = [] }: ConnectionContext) {
  const config = readUserConfig(env);
  const credentials = readCredentials(getLoginFile(env)) ?? {};
  const defaultModel = getConfiguredModel(config) ?? readRecentModel(env);
  const modelNames = models.length > 0 ? models : [model ?? defaultModel ?? []].flat();
  const selections = modelNames.map(parseModelName).map(({ providerID, modelID }) => {
    const login = describeLogin(providerID, config, credentials[providerID]);
    // A model that the user has declared can be missing from OpenCode's catalogue, which has the prices.
    const { cost } = config.provider?.[providerID]?.models?.[modelID] ?? { cost: true };
    return { login, hasPrices: login.type !== 'subscription' && cost !== undefined };
  });
  const descriptions = new Set(selections.map(({ login }) => login.description));
  return {
    config,
    login: selections[0] && { ...selections[0].login, description: [...descriptions].join(', and ') },
    isCostUnreported: selections.length === 0 || selections.some(({ hasPrices }) => !hasPrices),
    identity: [
      separateSecrets(config.provider ?? {}).publicText,
      Object.keys(filterKeys(credentials, (provider) => credentials[provider]?.type === 'oauth')).sort(),
      Object.entries(filterKeys(env, (name) => ENDPOINT_VARIABLE.test(name))).sort(),
    ],
    secrets: separateSecrets([config, credentials]).secrets,
    /** Without a selected model, OpenCode could fall back to a free one of a provider that the user has never chosen. */
    getDefaultModel(): string {
      if (defaultModel) return defaultModel;
      throw new UserError(`Your OpenCode configuration selects no model. ${MODEL_REMEDY} --offline needs no login.`);
    },
  };
}
