import { createHostAdapter } from '../shared/adapter.ts';
import { openConnection } from './connection.ts';
import { explainEntry, findQueryProblem, MAX_DESCRIPTION_LENGTH, readEntryFiles } from './entries.ts';
import { DESCRIPTIONS_FEATURE } from './launch-config.ts';
import { codexProtocol } from './wire-protocol.ts';

export const codexAdapter = createHostAdapter({
  id: 'codex',
  displayName: 'Codex',
  reportsCost: false,
  capabilities: {
    ...{ installed: false, hooks: false, hookText: false, projectSettings: false },
    ...{ instructions: true, fullRun: true, effort: true, priorMessages: true, caseFiles: true, workspaceReads: true },
  },
  installation: { executable: 'codex', installCommand: 'npm install -g @openai/codex', minVersion: '0.182.0' },
  processMemoryMegabytes: 150,
  supportedOptions: {
    [DESCRIPTIONS_FEATURE]: {
      description: 'With false, Codex lists the description of each skill, and not only its name and path.',
      values: ['true', 'false'],
    },
  },
  configurationPaths: ['.codex'],
  instructionFileNames: ['AGENTS.override.md', 'AGENTS.md'],
  maxEntryLength: MAX_DESCRIPTION_LENGTH,
  protocol: codexProtocol,
  openConnection,
  explainEntry,
  findQueryProblem,
  readEntryFiles,
});
