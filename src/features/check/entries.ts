import { basename } from 'node:path';
import type { BaselineEntry, BaselineRecord } from '../../formats/baseline.ts';
import { baselineEntrySchema } from '../../formats/baseline.ts';
import type { Change } from '../../formats/check.ts';
import type { SkillSelection } from '../../session/skill-selection.ts';
import { SKILL_FILE } from '../../skills/directories.ts';
import { parseSkill } from '../../skills/read-skill.ts';
import type { Skill } from '../../skills/skill.ts';
import { compareText } from '../../util/collections.ts';
import { hashJson } from '../../util/hash.ts';
import { toDisplayPath } from '../../util/paths.ts';
import { getChangeKind } from './changes.ts';

const ENTRY_KEYS = baselineEntrySchema.omit({ file: true }).keyof().options;

/** `getStoredPath` is set for the skills under test. The paths of competitors can be personal. */
export function createBaselineEntries(skills: Skill[], getStoredPath?: (file: string) => string): BaselineEntry[] {
  return skills
    .filter(({ isPrivate }) => !isPrivate)
    .map(({ listedName, plugin, file, aliases, routing, projectPath, declarationIndex }) => ({
      listed_as: listedName,
      ...(getStoredPath && { file: getStoredPath(file) }),
      ...(projectPath && { project_path: projectPath }),
      ...(plugin && { plugin: plugin.name }),
      ...(declarationIndex && { declaration_index: declarationIndex }),
      ...(basename(file) !== SKILL_FILE && { command: true }),
      ...(aliases.length > 0 && { aliases }),
      ...routing,
    }))
    .sort((a, b) => compareText(a.listed_as, b.listed_as));
}

/** Creates a skill without a body or a file, which the host lists exactly as it listed the original. */
export function restoreSkill({
  listed_as: listedName,
  file: _file,
  project_path: projectPath,
  plugin,
  declaration_index: declarationIndex,
  command,
  aliases = [],
  ...routing
}: BaselineEntry): Skill {
  return {
    ...parseSkill('', command ? `${listedName}.md` : `${listedName}/${SKILL_FILE}`),
    plugin: plugin === undefined ? undefined : { name: plugin, directory: '' },
    listedName,
    projectPath,
    declarationIndex,
    aliases,
    routing,
  };
}

function diffEntry(skill: string, before: BaselineEntry | undefined, after: BaselineEntry | undefined): Change[] {
  const keys = before && after ? ENTRY_KEYS.filter((key) => hashJson([before[key]]) !== hashJson([after[key]])) : [];
  if (before && after && keys.length === 0) return [];
  const kind = getChangeKind(before, after);
  return [{ skill, kind, keys, before: before?.description, after: after?.description }];
}

/** Lists the skills and competitors whose routing keys differ from those in `record`. */
export function findChanges(record: BaselineRecord, { skills, competitors }: SkillSelection): Change[] {
  const indexByName = (entries: BaselineEntry[]) => new Map(entries.map((entry) => [entry.listed_as, entry]));
  const before = indexByName([...record.skills, ...record.competitors]);
  const after = indexByName(createBaselineEntries([...skills, ...competitors]));
  const privateNames = new Set(competitors.filter(({ isPrivate }) => isPrivate).map(({ listedName }) => listedName));
  const names = [...new Set([...before.keys(), ...after.keys()]).difference(privateNames)].sort(compareText);
  const fileByName = new Map([...skills, ...competitors].map(({ listedName, file }) => [listedName, file]));
  return names.flatMap((name) => {
    const [entry, file] = [before.get(name), fileByName.get(name)];
    // Version 1 has neither of these keys.
    const { project_path, declaration_index } = after.get(name) ?? {};
    const baselineEntry = entry && !record.project ? { ...entry, project_path, declaration_index } : entry;
    return diffEntry(name, baselineEntry, after.get(name)).map((change) => ({
      ...change,
      ...(file && { file: toDisplayPath(file) }),
    }));
  });
}
