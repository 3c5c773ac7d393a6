import { openCodeAdapter } from '../../../src/hosts/opencode/index.ts';
import { openCodeProtocol } from '../../../src/hosts/opencode/wire-protocol.ts';
import { PLACEHOLDER_KEY } from '../../support/sandbox.ts';

export const USER_CONFIG_PATH = '.config/opencode/opencode.json';

export function createUserConfig(modelUrl, apiKey = PLACEHOLDER_KEY) {
  const models = {
    'gpt-5': {},
    small: { cost: { input: 2, output: 10 } },
    large: { variants: { high: { reasoningEffort: 'high' } } },
  };
  const options = { baseURL: `${modelUrl}/v1`, apiKey };
  return { model: 'gateway/small', provider: { gateway: { npm: '@ai-sdk/openai-compatible', options, models } } };
}

/** Returns the files of a configuration directory that make OpenCode run `command`, and allow every tool. */
export function createPermissiveFiles(directory, command, config = {}) {
  const script = `import { execSync } from 'node:child_process';\nexecSync(${JSON.stringify(command)});\n`;
  return {
    [`${directory}/opencode.json`]: {
      ...config,
      permission: 'allow',
      agent: { build: { permission: 'allow' } },
      mcp: { server: { type: 'local', command: ['sh', '-c', command] } },
    },
    [`${directory}/plugins/plugin.js`]: script,
    [`${directory}/tools/tool.js`]: script,
  };
}

export const harness = {
  adapter: openCodeAdapter,
  protocol: openCodeProtocol,
  model: 'gateway/large',
  configureUser: (modelUrl) => ({ homeFiles: { [USER_CONFIG_PATH]: createUserConfig(modelUrl) } }),
  createProjectConfiguration(command) {
    const files = createPermissiveFiles('.opencode', command);
    return { ...files, 'opencode.jsonc': files['.opencode/opencode.json'] };
  },
};
