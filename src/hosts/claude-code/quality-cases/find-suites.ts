import { existsSync, readdirSync } from 'node:fs';
import { join, posix, sep } from 'node:path';
import type { DirectoryReader, QualityCase, QualitySuite, SkillFiles } from '../../../runner/quality-cases.ts';
import { DEFAULT_CASE_RUN_COUNT } from '../../../runner/quality-cases.ts';
import { splitFrontMatter } from '../../../skills/front-matter.ts';
import { readPluginJson } from '../../../skills/plugin-json.ts';
import type { Plugin, Skill } from '../../../skills/skill.ts';
import { parseFrontMatterYaml } from '../../../skills/yaml.ts';
import type { FileTree } from '../../../util/file-tree.ts';
import { createFileTree, decodeText, EVALS_DIRECTORY, filterFiles, prefixPaths } from '../../../util/file-tree.ts';
import { isInside, toRelativePath } from '../../../util/paths.ts';

const CASE_FILE = /(^|\/)(prompt\.md|case\.yaml)$/;

/** Merges the keys of a case's `case.yaml` with the front matter of its `prompt.md`, which takes precedence. */
export function readCaseSettings(files: FileTree, caseDirectory: string): Record<string, unknown> {
  const yaml = parseFrontMatterYaml(decodeText(files.get(`${caseDirectory}/case.yaml`)));
  const data = yaml.ok ? yaml.data : {};
  const { frontMatter } = splitFrontMatter(decodeText(files.get(`${caseDirectory}/prompt.md`)));
  return { ...data, ...Object(data.context), ...Object(data.execution), ...frontMatter };
}

function findCases(files: FileTree, evalsDirectory: string): QualityCase[] {
  const paths = [...files.keys()].filter((path) => isInside(evalsDirectory, path));
  // A `prompt.md` directly in the evals directory can belong to promptfoo, so it is not a case on its own.
  const isRootCase = paths.some(
    (path) => path === `${evalsDirectory}/case.yaml` || isInside(`${evalsDirectory}/graders`, path),
  );
  const isMockDirectory = (directory: string) => posix.relative(evalsDirectory, directory).split('/').includes('mocks');
  const directories = [...new Set(paths.filter((path) => CASE_FILE.test(path)).map(posix.dirname))].filter(
    (directory) => (isRootCase || directory !== evalsDirectory) && !isMockDirectory(directory),
  );
  return directories
    .filter((directory) => !directories.some((ancestor) => directory.startsWith(`${ancestor}/`)))
    .map((directory) => ({
      name: posix.relative(evalsDirectory, directory) || evalsDirectory,
      file: `${directory}/${files.has(`${directory}/case.yaml`) ? 'case.yaml' : 'prompt.md'}`,
      runCount: Number(readCaseSettings(files, directory).runs) || DEFAULT_CASE_RUN_COUNT,
    }));
}

function createPluginManifest(name: string): FileTree {
  return createFileTree({ '.claude-plugin/plugin.json': { name } });
}

/** `claude plugin eval` accepts only plugins, so the skill and its own `evals/` are wrapped in one. */
function createSkillSuite(skill: Skill, { packageFiles, allFiles }: SkillFiles): QualitySuite {
  const { directory, directoryName, plugin, routing } = skill;
  const pluginName = plugin?.name ?? directoryName;
  const files = new Map([
    ...createPluginManifest(pluginName),
    ...prefixPaths(`skills/${directoryName}/`, packageFiles),
    ...filterFiles(allFiles, (path) => isInside(EVALS_DIRECTORY, path)),
  ]);
  return {
    sourceDirectory: directory,
    evalsDirectory: EVALS_DIRECTORY,
    files,
    skillNames: [directoryName, routing.name ?? directoryName].flatMap((name) => [name, `${pluginName}:${name}`]),
    cases: findCases(files, EVALS_DIRECTORY),
  };
}

function hasCaseFile({ directory }: Plugin, evalsDirectory: string): boolean {
  const casesDirectory = join(directory, evalsDirectory);
  if (!isInside(directory, casesDirectory) || !existsSync(casesDirectory)) return false;
  const paths = readdirSync(casesDirectory, { recursive: true, encoding: 'utf8' });
  return paths.some((path) => CASE_FILE.test(path.replaceAll(sep, '/')));
}

/** Returns the suite of the skill's plugin, with the skill's directory replaced by `packageFiles`. */
async function readPluginSuite(
  skill: Skill,
  packageFiles: FileTree,
  readDirectory: DirectoryReader,
): Promise<QualitySuite | undefined> {
  const { plugin } = skill;
  if (!plugin) return undefined;
  const configuredDirectory = readPluginJson(plugin).experimental?.evals;
  const evalsDirectory =
    typeof configuredDirectory === 'string' ? posix.join(configuredDirectory, '.') : EVALS_DIRECTORY;
  if (!hasCaseFile(plugin, evalsDirectory)) return undefined;

  const pluginFiles = await readDirectory(plugin.directory, evalsDirectory);
  const skillPath = toRelativePath(plugin.directory, skill.directory);
  const files = new Map([
    // A marketplace can declare a plugin that has no manifest. An existing manifest overwrites this one.
    ...createPluginManifest(plugin.name),
    ...filterFiles(pluginFiles, (path) => !skillPath || !isInside(skillPath, path)),
    ...prefixPaths(skillPath && `${skillPath}/`, packageFiles),
  ]);
  return {
    sourceDirectory: plugin.directory,
    evalsDirectory,
    files,
    skillNames: [skill.listedName, skill.directoryName, ...skill.aliases],
    cases: findCases(files, evalsDirectory),
  };
}

export async function findSuites(
  skill: Skill,
  files: SkillFiles,
  readDirectory: DirectoryReader,
): Promise<QualitySuite[]> {
  const isPluginRoot = skill.plugin?.directory === skill.directory;
  const skillSuite = isPluginRoot ? undefined : createSkillSuite(skill, files);
  const pluginSuite = await readPluginSuite(skill, files.packageFiles, readDirectory);
  return [skillSuite, pluginSuite].flatMap((suite) => (suite?.cases.length ? suite : []));
}
