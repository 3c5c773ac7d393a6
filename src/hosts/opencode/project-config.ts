import { UserError } from '../../util/errors.ts';
import type { ConnectionContext } from '../shared/definition.ts';
import {
  getConfiguredModel,
  type ProviderConfig,
  parseModelName,
  readProjectSources,
  readUserSources,
} from './user-config.ts';

function findConflictingKey(config: ProviderConfig, provider: string, hasModelOption: boolean): string | undefined {
  const { options, api } = config.provider?.[provider] ?? {};
  const model = getConfiguredModel(config);
  if (api || options?.baseURL || options?.apiKey) return `provider.${provider}`;
  if (config.disabled_providers?.includes(provider)) return 'disabled_providers';
  if (config.enabled_providers?.includes(provider) === false) return 'enabled_providers';
  return model && !hasModelOption && parseModelName(model).providerID !== provider ? 'model' : undefined;
}

/**
 * A project's configuration is not applied, because it could send the user's login to another endpoint. Throws if the
 * user's own OpenCode would not send the project's content to `provider` as configured.
 */
export function validateProjectConfigs(
  { contentPaths = [], env }: ConnectionContext,
  provider: string,
  hasModelOption: boolean,
): void {
  const userFiles = readUserSources(env).map(({ source }) => source);
  for (const { source, config } of contentPaths.flatMap(readProjectSources)) {
    const key = !userFiles.includes(source) && findConflictingKey(config, provider, hasModelOption);
    if (key)
      throw new UserError(
        `${source}: "${key}" selects another provider, endpoint or login than your own configuration, which would send this project's content to ${provider}. If you trust the file, set OPENCODE_CONFIG to its path.`,
      );
  }
}
