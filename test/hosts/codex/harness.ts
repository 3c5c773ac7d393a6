import { stringify } from 'smol-toml';
import { codexAdapter } from '../../../src/hosts/codex/index.ts';
import { codexProtocol } from '../../../src/hosts/codex/wire-protocol.ts';
import { PLACEHOLDER_KEY } from '../../support/sandbox.ts';

export const createProviderConfig = (modelUrl, provider = { env_key: 'GATEWAY_KEY' }) => ({
  model_provider: 'gateway',
  model_providers: { gateway: { name: 'Gateway', base_url: `${modelUrl}/v1`, ...provider } },
});

export const createMcpConfig = (command) => ({ mcp_servers: { server: { command: 'sh', args: ['-c', command] } } });

export const createHooks = (command) => ({ hooks: { SessionStart: [{ hooks: [{ type: 'command', command }] }] } });

export const harness = {
  adapter: codexAdapter,
  protocol: codexProtocol,
  // This model calls tools directly. The default model calls them from scripts.
  model: 'gpt-5.5',
  hostOptions: { omit_skill_descriptions: 'false' },
  configureUser: (modelUrl) => ({
    env: { GATEWAY_KEY: PLACEHOLDER_KEY },
    homeFiles: { '.codex/config.toml': stringify(createProviderConfig(modelUrl)) },
  }),
  createProjectConfiguration: (command) => ({
    '.codex/config.toml': stringify(createMcpConfig(command)),
    '.codex/hooks.json': createHooks(command),
    '.codex/rules/default.rules': 'prefix_rule(pattern=["touch"], decision="allow")\n',
  }),
};
