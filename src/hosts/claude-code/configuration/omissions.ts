import { existsSync, globSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Omission } from '../../../formats/omission.ts';
import type { OmissionRequest } from '../../../runner/host-configuration.ts';
import { isRepository, listDirectoriesToRepositoryRoot } from '../../../skills/directories.ts';
import { UserError } from '../../../util/errors.ts';
import { listAncestors, toDisplayPath, toRelativePath } from '../../../util/paths.ts';
import { getHomeDirectory } from '../../../util/platform.ts';
import { listHookOmissions } from '../hooks/read-hooks.ts';
import { getConfigDirectory, readSettings, type Settings } from '../settings.ts';
import { buildInstalledInventory } from './installed-skills.ts';
import { type ClaudeState, mergeSetting, readSettingsFiles, readState } from './settings-files.ts';

export const INSTRUCTION_PATTERNS = ['CLAUDE.md', 'CLAUDE.local.md', '.claude/CLAUDE.md', '.claude/rules/**/*.md'];

const findFiles = (directory: string, patterns: string[]) =>
  globSync(patterns, { cwd: directory }).map((path) => join(directory, path));

/** A run does not use these files, so an invalid one must not stop it. */
function readOrIgnore<Value extends object>(read: () => Value): Partial<Value> {
  try {
    return read();
  } catch (error) {
    if (error instanceof UserError) return {};
    throw error;
  }
}

/** Lists the instruction files and agents that the CLI would load from `directories`, and that a run does not load. */
function listUncopiedFiles({ fixture }: OmissionRequest, directories: string[], patterns: string[]): string[] {
  const copiedPaths = new Set(fixture?.files.filter((path) => !path.endsWith('CLAUDE.local.md')));
  return directories
    .flatMap((directory) => findFiles(directory, patterns))
    .filter((file) => !(fixture && copiedPaths.has(toRelativePath(fixture.sourceDirectory, file))));
}

function listMemoryFiles(projectDirectory: string): string[] {
  const directoryName = projectDirectory.replace(/[^a-zA-Z0-9]/g, '-');
  return [join(getConfigDirectory(), 'projects', directoryName, 'memory/MEMORY.md')].filter(existsSync);
}

function countMcpServers(state: ClaudeState, directories: string[], pluginSettings: Settings[]): number {
  const sources = [
    state,
    ...pluginSettings,
    ...directories.flatMap((directory) => [
      state.projects?.[directory.replaceAll('\\', '/')],
      readOrIgnore(() => readSettings(join(directory, '.mcp.json'))),
    ]),
  ];
  return new Set(
    sources.flatMap((source) => (source?.mcpServers instanceof Object ? Object.keys(source.mcpServers) : [])),
  ).size;
}

/** Returns what plain `claude -p` loads in the project and a run does not. */
export function listOmissions(request: OmissionRequest): Omission[] {
  const { project, skills, installed } = request;
  const configDirectory = getConfigDirectory();
  const workingDirectory = project?.workingDirectory;
  const directories = workingDirectory ? [workingDirectory, ...listAncestors(workingDirectory)] : [];
  const projectDirectories = workingDirectory ? listDirectoriesToRepositoryRoot(workingDirectory) : [];
  const repository = projectDirectories.find(isRepository);
  const settingsFiles = readSettingsFiles(workingDirectory);
  const state = readOrIgnore(readState);

  const includedFiles = new Set(skills.flatMap(({ file }) => (existsSync(file) ? realpathSync(file) : [])));
  const { skillFiles } = buildInstalledInventory(workingDirectory ?? getHomeDirectory(), settingsFiles, state);
  const omittedFiles = skillFiles.filter(({ source }) => !includedFiles.has(realpathSync(source.file)));
  const countSkills = (expectedScope: string) => omittedFiles.filter(({ scope }) => scope === expectedScope).length;

  // Of a plugin in the listing, only the skills and commands are included.
  const includedPlugins = new Map(skills.flatMap(({ plugin }) => (plugin ? [[plugin.name, plugin.directory]] : [])));
  const pluginSettings = [...includedPlugins.values()]
    .flatMap((directory) => findFiles(directory, ['.mcp.json', '.claude-plugin/plugin.json']))
    .map((file) => readOrIgnore(() => readSettings(file)));
  const omittedPlugins = new Set([
    ...Object.entries(mergeSetting(settingsFiles, 'enabledPlugins'))
      .filter(([id, isEnabled]) => isEnabled && !id.endsWith('@builtin'))
      .map(([id]) => id.replace(/@.*/, '')),
    ...omittedFiles.flatMap(({ source }) => source.plugin?.name ?? []),
  ]).difference(includedPlugins);

  const styleFiles = settingsFiles.some(({ settings }) => settings.outputStyle)
    ? [
        ...findFiles(configDirectory, ['output-styles/*.md']),
        ...listUncopiedFiles(request, projectDirectories, ['.claude/output-styles/*.md']),
      ]
    : [];
  const instructionFiles = new Set([
    ...findFiles(configDirectory, ['CLAUDE.md', 'rules/**/*.md']),
    ...listUncopiedFiles(request, directories, INSTRUCTION_PATTERNS),
    ...styleFiles,
  ]);
  const unsupportedFiles = new Set([
    ...(installed?.omittedFiles ?? []),
    ...(workingDirectory ? listMemoryFiles(repository ?? workingDirectory) : []),
  ]);
  const agentFiles = new Set([
    ...[configDirectory, ...includedPlugins.values()].flatMap((directory) => findFiles(directory, ['agents/**/*.md'])),
    ...listUncopiedFiles(request, projectDirectories, ['.claude/agents/**/*.md']),
  ]);
  const describeInstructions = (files: Set<string>): Omission => ({
    kind: 'instructions',
    count: files.size,
    files: [...files].map(toDisplayPath),
  });
  const installedOmissions: Omission[] = [
    { kind: 'personal-skills', count: countSkills('personal') },
    { kind: 'project-skills', count: countSkills('project') },
    { kind: 'plugins', count: omittedPlugins.size },
    { kind: 'agents', count: agentFiles.size },
    describeInstructions(instructionFiles),
  ];
  const omissions: Omission[] = [
    ...(installed ? [] : installedOmissions.map((omission) => ({ ...omission, flag: '--installed' }))),
    describeInstructions(unsupportedFiles),
    ...(readOrIgnore(() => ({ omissions: listHookOmissions(request) })).omissions ?? []),
    { kind: 'mcp-servers', count: countMcpServers(state, directories, pluginSettings) },
    { kind: 'git-state', count: repository && (!request.fixture?.git || request.fixture.git.isClean) ? 1 : 0 },
  ];
  return omissions.filter(({ count }) => count > 0);
}
