import { claudeCodeConfiguration } from '../hosts/claude-code/configuration/index.ts';
import type { HostAdapter, HostId } from '../runner/host.ts';
import { DEFAULT_HOST_ID } from '../runner/host.ts';
import type { HostConfiguration } from '../runner/host-configuration.ts';

/** Each adapter is imported on first use, so that a command loads only the host that it needs. */
const ADAPTER_LOADERS: Record<HostId, () => Promise<HostAdapter>> = {
  'claude-code': async () => (await import('../hosts/claude-code/index.ts')).claudeCodeAdapter,
  codex: async () => (await import('../hosts/codex/index.ts')).codexAdapter,
  copilot: async () => (await import('../hosts/copilot/index.ts')).copilotAdapter,
  gemini: async () => (await import('../hosts/gemini/index.ts')).geminiAdapter,
  opencode: async () => (await import('../hosts/opencode/index.ts')).openCodeAdapter,
};

export function loadHostAdapter(id: HostId = DEFAULT_HOST_ID): Promise<HostAdapter> {
  return ADAPTER_LOADERS[id]();
}

/** Skills are selected synchronously, before a session loads its adapter. */
export function getHostConfiguration(): HostConfiguration {
  return claudeCodeConfiguration;
}
