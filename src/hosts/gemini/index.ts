import { join } from 'node:path';
import ignore from 'ignore';
import type { EntryExplanation, FixturePolicy, HostAdapter } from '../../runner/host.ts';
import { getStats } from '../../skills/directories.ts';
import type { ListingEntry } from '../../skills/listing-entry.ts';
import type { Skill } from '../../skills/skill.ts';
import { readText } from '../../util/files.ts';
import { createHostAdapter } from '../shared/adapter.ts';
import { DISPLAY_NAME } from './errors.ts';
import { openConnection } from './launch.ts';
import { geminiProtocol } from './protocol.ts';
import { CONFIGURATION_DIRECTORY } from './settings.ts';

/** Built-in commands install extensions, write files and open a browser, and no event lists their names. */
const SLASH_COMMAND = /^\s*\/\s*([\w?:-]+)(\s|$)/;

function findQueryProblem(query: string): string | undefined {
  const command = SLASH_COMMAND.exec(query)?.[1];
  return (
    command && `/${command} can run a command of ${DISPLAY_NAME}, which tests no description. Write a plain request.`
  );
}

/** The CLI never shortens a description, and it falls back to a line parser for invalid YAML. */
function explainEntry({ source }: Skill, entry: ListingEntry | undefined): EntryExplanation | undefined {
  if (entry) return undefined;
  const frontMatter = /^---[ \t]*\r?\n(.*?)\r?\n---[ \t]*(\r?\n|$)/s.exec(source)?.[1];
  if (frontMatter === undefined)
    return {
      line: 1,
      message: `${DISPLAY_NAME} drops a skill that does not start with front matter. Put "---" on the first line, and after the last key.`,
    };
  const key = ['name', 'description'].find(
    (name) => !new RegExp(`^\\s*["']?${name}["']?\\s*:`, 'im').test(frontMatter),
  );
  return key
    ? { key, message: `${DISPLAY_NAME} drops a skill without "${key}". Add it to the front matter.` }
    : undefined;
}

const baseAdapter = createHostAdapter({
  id: 'gemini',
  displayName: DISPLAY_NAME,
  reportsCost: false,
  capabilities: {
    ...{ installed: false, hooks: false, hookText: false, fullRun: false, effort: false },
    ...{ instructions: true, projectSettings: true, priorMessages: true, caseFiles: true, workspaceReads: true },
  },
  installation: { executable: 'gemini', installCommand: 'npm install -g @google/gemini-cli', minVersion: '0.72.0' },
  processMemoryMegabytes: 300,
  configurationPaths: [CONFIGURATION_DIRECTORY],
  instructionFileNames: ['GEMINI.md'],
  protocol: geminiProtocol,
  openConnection,
  findQueryProblem,
  explainEntry,
});

/** Only the CLI's file tools obey `.geminiignore`, and a run may use the shell without asking. */
function getFixturePolicy(projectDirectory: string): FixturePolicy {
  const policy = baseAdapter.getFixturePolicy(projectDirectory);
  const file = join(projectDirectory, '.geminiignore');
  const matcher = ignore({ allowRelativePaths: true }).add(getStats(file)?.isFile() ? readText(file, 1) : '');
  return { ...policy, isExcluded: (path) => policy.isExcluded(path) || matcher.ignores(path) };
}

export const geminiAdapter: HostAdapter = { ...baseAdapter, getFixturePolicy };
