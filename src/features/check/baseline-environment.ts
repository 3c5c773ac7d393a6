import { linkSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { BaselineEntry, BaselineProject, BaselineRecord } from '../../formats/baseline.ts';
import type { EnvironmentSpec, FixtureSnapshot } from '../../runner/run-spec.ts';
import { resolveStoppingRules } from '../../runner/stopping-rules.ts';
import { buildCleanRepository } from '../../session/fixture-git/index.ts';
import type { Session } from '../../session/session.ts';
import { prepareFilePath } from '../../util/file-tree.ts';
import { hashJson } from '../../util/hash.ts';
import type { FileChange } from './changes.ts';
import { getBaselineOptions } from './changes.ts';
import { restoreSkill } from './entries.ts';

/** Reverts `changes` in a second copy of the fixture. */
async function restoreFixture(
  { adapter, temporaryDirectory }: Session,
  fixture: FixtureSnapshot | undefined,
  { instructions }: BaselineProject,
  changes: FileChange[],
): Promise<FixtureSnapshot> {
  const copyDirectory = mkdtempSync(join(temporaryDirectory, 'fixture'));
  const sourceDirectory = fixture?.sourceDirectory ?? copyDirectory;
  // A baseline is untrusted input: it must not add settings, or any other file that is not an instruction file.
  const { isExcluded } = adapter.getFixturePolicy(sourceDirectory);
  const { sharedPaths } = adapter.findInstructionFiles(Object.keys(instructions), (path) => instructions[path] ?? '');
  const restoredPaths = changes
    .filter(({ path, kind }) => kind !== 'added' && !isExcluded(path) && (kind === 'changed' || sharedPaths.has(path)))
    .map(({ path }) => path);
  const revertedPaths = new Set([
    ...changes.filter(({ kind }) => kind === 'added').map(({ path }) => path),
    ...restoredPaths,
  ]);
  const keptPaths = fixture?.files.filter((path) => !revertedPaths.has(path)) ?? [];
  for (const path of keptPaths)
    linkSync(join(fixture?.copyDirectory ?? '', path), prepareFilePath(copyDirectory, path));
  for (const path of restoredPaths)
    writeFileSync(prepareFilePath(copyDirectory, path), instructions[path] ?? '', { flag: 'wx' });
  const files = [...keptPaths, ...restoredPaths].sort();
  return {
    denyRules: [],
    ...fixture,
    sourceDirectory,
    copyDirectory,
    files,
    git: fixture?.git && (await buildCleanRepository(copyDirectory, files, temporaryDirectory)).git,
    hash: hashJson([fixture?.hash, [...revertedPaths], restoredPaths.map((path) => instructions[path])]),
  };
}

/** The user's personal and local settings are not in a baseline, so the current ones apply. */
export function restoreSettings({ routingSettings = [] }: EnvironmentSpec, { project }: BaselineRecord) {
  if (!project) return routingSettings;
  const { personal = [], local = [] } = Object.groupBy(routingSettings, ({ scope }) => scope);
  return [...personal, ...project.settings, ...local];
}

/** A baseline stores nothing that `--installed` adds, so the current installation applies if it was measured with one. */
function restoreSkills(spec: EnvironmentSpec, record: BaselineRecord) {
  const currentSkills = record.stamp.installed ? [...spec.targetSkills, ...spec.competitorSkills] : [];
  const restoreEntry = (entry: BaselineEntry) => ({
    ...restoreSkill(entry),
    isPersonal: currentSkills.find(({ listedName }) => listedName === entry.listed_as)?.isPersonal,
  });
  const storedNames = new Set([...record.skills, ...record.competitors].map(({ listed_as }) => listed_as));
  const privateSkills = currentSkills.filter(({ isPrivate, listedName }) => isPrivate && !storedNames.has(listedName));
  return {
    targetSkills: record.skills.map(restoreEntry),
    competitorSkills: [...record.competitors.map(restoreEntry), ...privateSkills],
    installed: record.stamp.installed ? spec.installed : undefined,
  };
}

/** A baseline has only hashes of hooks, so the current ones apply, except those of a file that declared none. */
function restoreHooks({ hooks, project }: EnvironmentSpec, { stamp }: BaselineRecord, fileChanges: FileChange[]) {
  const addedFiles = new Set(
    fileChanges.filter(({ kind }) => kind === 'added').map(({ path }) => join(project?.rootDirectory ?? '', path)),
  );
  return stamp.hooks ? hooks?.filter(({ file }) => !addedFiles.has(file)) : undefined;
}

/** Returns the spec of the baseline's state. A file of which the baseline has only a hash keeps its current content. */
export async function createBaselineSpec(
  session: Session,
  spec: EnvironmentSpec,
  record: BaselineRecord,
  fileChanges: FileChange[],
): Promise<EnvironmentSpec> {
  const restorableChanges = fileChanges.filter(({ isRestorable }) => isRestorable);
  return {
    ...spec,
    ...resolveStoppingRules(getBaselineOptions(record)),
    ...restoreSkills(spec, record),
    routingSettings: restoreSettings(spec, record),
    hooks: restoreHooks(spec, record, fileChanges),
    instructions: record.stamp.instructions ? spec.instructions : undefined,
    hookText: record.stamp.hook_text ? spec.hookText : undefined,
    fixture:
      record.project && restorableChanges.length > 0
        ? await restoreFixture(session, spec.fixture, record.project, restorableChanges)
        : spec.fixture,
  };
}
