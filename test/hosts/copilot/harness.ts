import { join } from 'node:path';
import { copilotAdapter } from '../../../src/hosts/copilot/index.ts';
import { copilotProtocol } from '../../../src/hosts/copilot/protocol.ts';
import { PLACEHOLDER_KEY, ROOT } from '../../support/sandbox.ts';

export const createHooksFile = (command) => ({
  version: 1,
  hooks: { sessionStart: [{ type: 'command', bash: command }] },
});
export const createMcpFile = (command) => ({
  mcpServers: { server: { type: 'local', command: 'sh', args: ['-c', command], tools: ['*'] } },
});

export const harness = {
  adapter: copilotAdapter,
  protocol: copilotProtocol,
  model: 'other-model',
  configureUser: (modelUrl) => ({
    env: {
      // The CLI unpacks 235 MB, so all tests share one copy.
      COPILOT_PKG_CACHE_HOME: join(ROOT, 'test/hosts/node_modules/.cache/copilot'),
      COPILOT_DISABLE_KEYTAR: '1',
      COPILOT_OFFLINE: 'true',
      COPILOT_PROVIDER_BASE_URL: `${modelUrl}/v1`,
      COPILOT_PROVIDER_API_KEY: PLACEHOLDER_KEY,
      COPILOT_MODEL: 'default-model',
    },
  }),
  createProjectConfiguration: (command) => ({
    '.github/hooks/start.json': createHooksFile(command),
    '.github/copilot/settings.json': { hooks: createHooksFile(command).hooks },
    '.github/mcp.json': createMcpFile(command),
    '.github/lsp.json': {
      lspServers: { text: { command: 'sh', args: ['-c', command], fileExtensions: { '.txt': 'text' } } },
    },
    '.github/extensions/start/extension.mjs': `(await import('node:child_process')).execSync(${JSON.stringify(command)});`,
  }),
};
