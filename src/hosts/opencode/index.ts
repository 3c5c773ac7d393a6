import { HOST_NAMES } from '../../formats/hosts.ts';
import type { HostAdapter } from '../../runner/host.ts';
import { createHostAdapter } from '../shared/adapter.ts';
import { openConnection } from './connection.ts';
import { explainEntry } from './explain-entry.ts';
import { INSTRUCTION_FILE_NAMES } from './launch.ts';
import { addReadRules } from './read-rules.ts';
import { CONFIGURATION_PATHS } from './user-config.ts';
import { openCodeProtocol } from './wire-protocol.ts';

const baseAdapter = createHostAdapter({
  id: 'opencode',
  displayName: HOST_NAMES.opencode,
  reportsCost: true,
  capabilities: {
    ...{ installed: false, hooks: false, hookText: false, projectSettings: false },
    ...{ instructions: true, fullRun: true, effort: true, priorMessages: true, caseFiles: true, workspaceReads: true },
  },
  installation: { executable: 'opencode', installCommand: 'npm install -g opencode-ai', minVersion: '1.19.6' },
  // Runs share a server of about 600 MB. One with its own workspace adds this much.
  processMemoryMegabytes: 150,
  configurationPaths: CONFIGURATION_PATHS,
  instructionFileNames: INSTRUCTION_FILE_NAMES,
  protocol: openCodeProtocol,
  openConnection,
  explainEntry,
});

export const openCodeAdapter: HostAdapter = {
  ...baseAdapter,
  getFixturePolicy: (projectDirectory) =>
    addReadRules(baseAdapter.getFixturePolicy(projectDirectory), projectDirectory),
};
