import { existsSync, mkdirSync, mkdtempSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import type { EnvironmentSpec } from '../../../runner/run-spec.ts';
import { assignProjectPath } from '../../../session/project-location.ts';
import type { Session } from '../../../session/session.ts';
import { listSearchHosts } from '../../../session/skill-selection.ts';
import { findProjectSkills, findSkills } from '../../../skills/find-skills.ts';
import { findInstallations } from '../../../skills/installations.ts';
import type { Skill } from '../../../skills/skill.ts';
import { UserError } from '../../../util/errors.ts';
import { prepareFilePath } from '../../../util/file-tree.ts';
import { isInside, resolveRealPath, toRelativePath } from '../../../util/paths.ts';
import { formatList } from '../../../util/text/format.ts';
import type { ResolvedCompareVariantsOptions } from '../options.ts';
import type { RefTree } from './ref-tree.ts';

/** The files that the discovery of skills reads. */
const DISCOVERY_PATH = /(^|\/)(SKILL\.md$|commands\/.*\.md$|\.claude-plugin\/)/;

/** Writes the skills of `tree` to a new directory, in which the usual discovery finds them. */
async function exportSkillFiles(tree: RefTree, extraPaths: string[], temporaryDirectory: string): Promise<string> {
  // A skill at the root of a repository is named after its directory.
  const parent = realpathSync(mkdtempSync(join(temporaryDirectory, 'ref')));
  const directory = join(parent, relative(dirname(tree.rootDirectory), tree.rootDirectory));
  mkdirSync(join(directory, '.git'), { recursive: true });
  const paths = [...tree.paths].filter((path) => DISCOVERY_PATH.test(path));
  const linkedPaths = paths.flatMap((path) => tree.linkTargets.get(path) ?? []);
  for (const [path, content] of await tree.readFiles([...paths, ...linkedPaths, ...extraPaths]))
    writeFileSync(prepareFilePath(directory, path), content);
  for (const [path, target] of tree.linkTargets)
    if (existsSync(join(directory, target))) symlinkSync(join(directory, target), prepareFilePath(directory, path));
  return directory;
}

/** Returns the skills of `spec` as they are in `tree`. A skill that git does not version is unchanged. */
export async function readRefSkills(
  { temporaryDirectory, addNote }: Session,
  { targetSkills, competitorSkills, project }: EnvironmentSpec,
  tree: RefTree,
  options: ResolvedCompareVariantsOptions,
): Promise<Pick<EnvironmentSpec, 'targetSkills' | 'competitorSkills'>> {
  const { rootDirectory, versionedPaths } = tree;
  const currentSkills = [...targetSkills, ...competitorSkills];
  const getTreePath = (path: string) => toRelativePath(rootDirectory, resolveRealPath(path));
  const currentPaths = currentSkills.map(({ file }) => getTreePath(file));
  const exportDirectory = await exportSkillFiles(tree, currentPaths, temporaryDirectory);
  const toExportPaths = (paths: string[]) =>
    paths
      .map((path) =>
        join(
          exportDirectory,
          isInside(rootDirectory, resolve(path)) ? relative(rootDirectory, path) : getTreePath(path),
        ),
      )
      .filter((path) => isInside(exportDirectory, path) && existsSync(path));
  const hosts = listSearchHosts(options);
  const findExportedSkills = (paths: string[]) =>
    toExportPaths(paths)
      .filter((path) => findInstallations(path, hosts).length > 0)
      .map((path) => findSkills(path, hosts));
  const toSourcePath = (path: string) => join(rootDirectory, relative(exportDirectory, path));

  // `skillPath` can be the name of an installed skill.
  const found = findExportedSkills(
    existsSync(options.skillPath) ? [options.skillPath] : targetSkills.map(({ file }) => file),
  );
  const exportedSkills = [
    ...found.flatMap(({ skills, siblings }) => (options.alone ? skills : [...skills, ...siblings])),
    ...findExportedSkills(options.with ?? []).flatMap(({ skills }) => skills),
    ...toExportPaths(project && !options.alone ? [project.workingDirectory] : []).flatMap((path) =>
      findProjectSkills(path, hosts[0]),
    ),
  ];
  const refSkillByName = new Map(exportedSkills.toReversed().map((skill) => [skill.listedName, skill]));

  function getRefVersion(skill: Skill): Skill[] {
    const path = getTreePath(skill.file);
    const refSkill =
      exportedSkills.find(({ file }) => realpathSync(file) === join(exportDirectory, path)) ??
      refSkillByName.get(skill.listedName);
    refSkillByName.delete(skill.listedName);
    if (!versionedPaths.has(path)) return [skill];
    if (!refSkill) return [];
    refSkillByName.delete(refSkill.listedName);
    const { aliases, routing, frontMatter, body, source, frontMatterIssue } = refSkill;
    return [{ ...skill, aliases, routing, frontMatter, body, source, frontMatterIssue }];
  }
  const refTargets = targetSkills.flatMap(getRefVersion);
  const refCompetitors = competitorSkills.flatMap(getRefVersion);
  const absentNames = targetSkills
    .map(({ listedName }) => listedName)
    .filter((name) => !refTargets.some(({ listedName }) => listedName === name));
  if (refTargets.length === 0)
    throw new UserError(`the ref has no skill named ${formatList(absentNames)}. Choose a ref that contains it.`);
  if (absentNames.length > 0)
    addNote(`A ref lacks these skills, so their positives fail there: ${formatList(absentNames)}.`);

  const deletedSkills = [...refSkillByName.values()].map(({ plugin, ...skill }) =>
    assignProjectPath(
      {
        ...skill,
        file: toSourcePath(skill.file),
        directory: toSourcePath(skill.directory),
        ...(plugin && { plugin: { ...plugin, directory: toSourcePath(plugin.directory) } }),
      },
      project,
    ),
  );
  return { targetSkills: refTargets, competitorSkills: [...refCompetitors, ...deletedSkills] };
}
