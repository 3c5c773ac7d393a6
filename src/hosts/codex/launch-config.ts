import type { ProcessRequest } from '../shared/definition.ts';
import type { Provider, UserConfig } from './user-config.ts';

/** The Codex feature that `--host-option` can switch. */
export const DESCRIPTIONS_FEATURE = 'omit_skill_descriptions';

/** These reach the user's accounts, read or run without an approval, or make a run differ from its preflight. */
const DISABLED_FEATURES = [
  ...['apps', 'plugins', 'hooks', 'browser_use', 'computer_use', 'image_generation', 'view_image', 'unified_exec_tty'],
  ...['skill_mcp_dependency_install', 'shell_snapshot', 'statsig_gates', 'unbounded_connection_retries'],
];

/** The job executor retries instead. A WebSocket needs its retries, after which Codex falls back to HTTP. */
function limitRetries(provider: Provider): Provider {
  return { ...provider, request_max_retries: 0, ...(!provider.supports_websockets && { stream_max_retries: 0 }) };
}

function createProviderConfig({ providerId, provider }: UserConfig, loopbackUrl: string | undefined) {
  if (loopbackUrl === undefined)
    return {
      model_provider: providerId,
      ...(provider && { model_providers: { [providerId]: limitRetries(provider) } }),
    };
  const base_url = `${loopbackUrl}/v1`;
  const loopback = { chatgpt_base_url: `${loopbackUrl}/backend-api`, openai_base_url: base_url };
  if (providerId === 'openai') return { ...loopback, model_provider: providerId };
  // The name selects the features of a provider, such as those of Azure.
  const { name = providerId, requires_openai_auth } = provider ?? {};
  const model_providers = { loopback: limitRetries({ name, base_url, requires_openai_auth }) };
  return { ...loopback, model_provider: 'loopback', model_providers };
}

/** Returns the `config.toml` of one process. */
export function createLaunchConfig(
  userConfig: UserConfig,
  { purpose, model, effort, loopbackUrl }: ProcessRequest,
  hostOptions: Readonly<Record<string, string>> = {},
) {
  const omitsDescriptions = hostOptions[DESCRIPTIONS_FEATURE];
  return {
    ...userConfig.settings,
    ...createProviderConfig(userConfig, loopbackUrl),
    ...(model && { model }),
    ...(effort && { model_reasoning_effort: effort }),
    cli_auth_credentials_store: 'ephemeral',
    notify: [],
    web_search: 'disabled',
    analytics: { enabled: false },
    shell_environment_policy: { inherit: 'core' },
    // The root agent counts, so no subagent can start.
    agents: { max_concurrent_threads_per_session: 1 },
    ...(purpose === 'generation' && { skills: { bundled: { enabled: false } } }),
    features: {
      ...Object.fromEntries(DISABLED_FEATURES.map((name) => [name, false])),
      ...(omitsDescriptions && { [DESCRIPTIONS_FEATURE]: omitsDescriptions === 'true' }),
      ...(purpose === 'generation' && { shell_tool: false }),
    },
  };
}
