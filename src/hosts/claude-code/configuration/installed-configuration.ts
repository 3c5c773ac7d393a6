import { globSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, matchesGlob, parse, posix, relative, resolve, sep } from 'node:path';
import type { InstalledRequest } from '../../../runner/host-configuration.ts';
import type { InstalledConfiguration, InstalledFile, InstalledPart } from '../../../runner/installed-configuration.ts';
import {
  getStats,
  isRepository,
  listDirectoriesToRepositoryRoot,
  listProjectDirectories,
} from '../../../skills/directories.ts';
import type { PluginContents } from '../../../skills/plugins.ts';
import { readSkillText } from '../../../skills/read-skill.ts';
import { UserError } from '../../../util/errors.ts';
import { isInside, listAncestors, resolveRealPath } from '../../../util/paths.ts';
import { getHomeDirectory } from '../../../util/platform.ts';
import { renderAgent } from '../agents.ts';
import { readManagedSettings } from '../managed-settings.ts';
import { getConfigDirectory } from '../settings.ts';
import { listImports } from '../withheld-files/instruction-files.ts';
import { createRuleMatcher } from '../withheld-files/read-rules.ts';
import { readSources } from '../withheld-files/settings-sources.ts';
import { listEnabledPlugins } from './installed-skills.ts';
import { INSTRUCTION_PATTERNS } from './omissions.ts';
import { readSettingsFiles, readState } from './settings-files.ts';

type FileLocation = Omit<InstalledFile, 'content'>;
type PartLocation = Omit<InstalledPart, 'content' | 'imports'>;

/** A copy at such a path would take effect as configuration, or replace an inert entry. */
const CONFIGURATION_PATH =
  /(^|\/)(\.git\/|\.[^/]+$|\.claude\/(commands\/|agents\/|plugins\/|.*SKILL\.md$|(?!.*\.(md|txt)$)))/i;

const toPosixPath = (path: string) => path.replaceAll(sep, '/');

function findFiles(directory: string, patterns: string[]): string[] {
  return patterns
    .flatMap((pattern) => globSync(pattern, { cwd: directory, followSymlinks: true }).sort())
    .map((path) => join(directory, path));
}

/** Claude Code skips a file that it cannot read. */
function readOptionalText(file: string): string | undefined {
  try {
    return getStats(file)?.isFile() ? readSkillText(file) : undefined;
  } catch (error) {
    if (error instanceof UserError) return undefined;
    throw error;
  }
}

/** A relative import of a link is resolved against the link's target, and its copy against the link's copy. */
function locateImport(parent: FileLocation, target: string): FileLocation {
  if (target.startsWith('~/'))
    return { file: join(getHomeDirectory(), target.slice(2)), scope: 'home', path: target.slice(2) };
  if (isAbsolute(target))
    return { file: resolve(target), scope: 'absolute', path: toPosixPath(relative(parse(target).root, target)) };
  const file = resolve(dirname(realpathSync(parent.file)), target);
  return { file, scope: parent.scope, path: posix.join(posix.dirname(parent.path), toPosixPath(target)) };
}

function isConfigurationFile({ scope, path }: FileLocation): boolean {
  return scope !== 'absolute' && CONFIGURATION_PATH.test(posix.join(scope === 'personal' ? '.claude' : '.', path));
}

/** Returns the files in the order in which Claude Code loads them. */
function locateParts(
  { project }: InstalledRequest,
  plugins: PluginContents[],
  allowsExternalImports: boolean,
): PartLocation[] {
  const locate = (kind: InstalledPart['kind'], scope: InstalledFile['scope'], base: string, files: string[]) =>
    files.map((file) => ({ kind, scope, file, path: toPosixPath(relative(base, file)) }));
  const configDirectory = getConfigDirectory();
  const hasOutputStyle = readSettingsFiles(project?.workingDirectory).some(({ settings }) => settings.outputStyle);
  const stylePatterns = hasOutputStyle ? ['output-styles/*.md'] : [];
  const personalInstructions = findFiles(configDirectory, ['CLAUDE.md', 'rules/**/*.md', ...stylePatterns]);
  const locateProjectParts = (rootDirectory: string, workingDirectory: string) => {
    const directories = [workingDirectory, ...listAncestors(workingDirectory)].reverse();
    const findConfigFiles = (patterns: string[]) =>
      listProjectDirectories(workingDirectory).flatMap((directory) => findFiles(join(directory, '.claude'), patterns));
    // Claude Code treats a rule that is a link to another directory as an external import.
    const isExternalRule = (directory: string, file: string) =>
      isInside(join(directory, '.claude/rules'), file) && !isInside(realpathSync(directory), resolveRealPath(file));
    const instructions = directories.flatMap((directory) =>
      findFiles(directory, [...INSTRUCTION_PATTERNS, 'AGENTS.md']).filter(
        (file) => allowsExternalImports || !isExternalRule(directory, file),
      ),
    );
    return [
      ...locate('instructions', 'project', rootDirectory, [...instructions, ...findConfigFiles(stylePatterns)]),
      ...locate('agent', 'project', rootDirectory, findConfigFiles(['agents/**/*.md'])),
    ];
  };
  return [
    ...locate('instructions', 'personal', configDirectory, personalInstructions),
    ...locate('agent', 'personal', configDirectory, findFiles(configDirectory, ['agents/**/*.md'])),
    ...(project ? locateProjectParts(project.rootDirectory, project.workingDirectory) : []),
    ...plugins.flatMap(({ plugin: { name: pluginName, directory }, agentFiles }) =>
      [
        ...locate('instructions', 'plugin', directory, findFiles(directory, ['output-styles/*.md'])),
        ...(agentFiles
          ? locate('agent', 'plugin', directory, agentFiles).map((part) => ({
              ...part,
              path: `agents/${basename(part.file)}`,
            }))
          : locate('agent', 'plugin', directory, findFiles(directory, ['agents/**/*.md']))),
      ].map((part) => ({ ...part, pluginName })),
    ),
  ];
}

/** The user's rules name the original paths, so they would not match the copies. */
function createExclusionTest(workingDirectory: string, managedSettings: Record<string, unknown>) {
  const sources = readSources(workingDirectory, [{ file: 'the managed settings', settings: managedSettings }]);
  const findDenySource = createRuleMatcher(sources, 'deny');
  const isExcludedPath = createGlobMatcher(sources.flatMap(({ settings }) => settings.claudeMdExcludes ?? []));
  return (file: string) =>
    [file, realpathSync(file)].some((path) => findDenySource(path) !== undefined || isExcludedPath(path));
}

/** Unlike `matchesGlob`, Claude Code lets a wildcard match a name that starts with a dot. */
function createGlobMatcher(patterns: unknown[]): (path: string) => boolean {
  const escapeDots = (text: string) => toPosixPath(text).replaceAll('.', '\uE000');
  return (path) => patterns.some((pattern) => matchesGlob(escapeDots(path), escapeDots(String(pattern))));
}

export function readInstalledConfiguration(request: InstalledRequest): InstalledConfiguration {
  const { project, fixture, managedSettings = readManagedSettings() } = request;
  const { workingDirectory = getHomeDirectory(), rootDirectory = workingDirectory } = project ?? {};
  const state = readState();
  const plugins = listEnabledPlugins(workingDirectory, readSettingsFiles(project?.workingDirectory), state).plugins;
  const repository = listDirectoriesToRepositoryRoot(workingDirectory).find(isRepository);
  const allowsExternalImports =
    state.projects?.[toPosixPath(repository ?? workingDirectory)]?.hasClaudeMdExternalIncludesApproved === true;
  const isExcluded = createExclusionTest(workingDirectory, managedSettings);
  const visitedFiles = new Set<string>();
  const fixturePaths = new Set([...(fixture?.files ?? []), ...(fixture?.restrictedFiles ?? [])]);
  const isOutsideFixture = ({ scope, path }: FileLocation) => scope !== 'project' || !fixturePaths.has(path);
  const omittedFiles = new Set<string>();

  function readInstructions(location: FileLocation, allowsExternal: boolean): InstalledFile[] {
    const content = readOptionalText(location.file);
    if (content === undefined || isExcluded(location.file) || visitedFiles.has(realpathSync(location.file))) return [];
    visitedFiles.add(realpathSync(location.file));
    const imports = listImports(content)
      .map((target) => locateImport(location, target))
      .filter(({ file }) => getStats(file)?.isFile())
      .filter(({ file }) => allowsExternal || isInside(realpathSync(workingDirectory), realpathSync(file)))
      .flatMap((imported) => {
        if (!isConfigurationFile(imported)) return readInstructions(imported, allowsExternal);
        if (isOutsideFixture(imported)) omittedFiles.add(imported.file);
        return [];
      });
    return [{ ...location, content }, ...imports];
  }

  const mainAgent = readSettingsFiles(workingDirectory).findLast(({ settings }) => settings.agent)?.settings.agent;

  function readFiles({ kind, file, scope, path }: PartLocation): InstalledFile[] {
    if (kind === 'instructions' && basename(dirname(file)) !== 'output-styles')
      return readInstructions({ file, scope, path }, scope === 'personal' || allowsExternalImports);
    const text = readOptionalText(file);
    return text === undefined
      ? []
      : [{ file, scope, path, content: kind === 'agent' ? renderAgent(text, mainAgent) : text }];
  }

  const parts = locateParts(request, plugins, allowsExternalImports).flatMap((location) => {
    // The imports of a file of the fixture, such as an ignored file, become a part of their own.
    const [first, ...imports] = readFiles(location).filter(isOutsideFixture);
    return first ? [{ ...location, ...first, imports }] : [];
  });
  return {
    parts,
    omittedFiles: [...omittedFiles],
    usageCounts: state.skillUsage,
    pluginNames: plugins.map(({ plugin }) => plugin.name),
    workingPath: toPosixPath(relative(rootDirectory, workingDirectory)) || '.',
    allowsExternalImports,
  };
}
