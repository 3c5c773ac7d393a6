import { existsSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { SKILL_FILE } from '../../skills/directories.ts';
import { setFrontMatter } from '../../skills/edit-front-matter.ts';
import { parseSkill } from '../../skills/read-skill.ts';
import type { Skill } from '../../skills/skill.ts';
import { toYaml } from '../../skills/yaml.ts';
import { UserError } from '../../util/errors.ts';
import type { HostDefinition } from './definition.ts';
import { type EntryLayout, findWorkingPath, INERT_BODY } from './entry-layout.ts';
import type { Workspace } from './workspace.ts';

const BOM = '\ufeff';
/** Includes blank lines above the first delimiter, because they make a host drop the skill. */
const FRONT_MATTER = /^\s*---[^\S\n]*\n(?:.*?\n)??---[^\S\n]*(?:\n|$)/s;

/** Returns the name under which the hosts list a skill. Unlike Claude Code, they prefer `name` to the directory. */
export const getStandardName = ({ routing, directoryName }: Skill) => routing.name ?? directoryName;

function renderRoutingKeys(skill: Skill): string {
  const lines = Object.entries({ ...skill.routing, name: getStandardName(skill) })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}: ${toYaml(value)}`);
  return ['---', ...lines, '---', ''].join('\n');
}

/** Returns the text that the file would have with the description of `skill`, which can be a candidate. */
function getEffectiveSource(skill: Skill): string {
  const { source, file, plugin, routing } = skill;
  if (source === '') return renderRoutingKeys(skill);
  if (parseSkill(source, file, plugin).routing.description === routing.description) return source;
  try {
    return setFrontMatter(source, ['description'], routing.description);
  } catch (error) {
    if (error instanceof UserError) return renderRoutingKeys(skill);
    throw error;
  }
}

/** Keeps the front matter as written, because the parsers of the hosts accept different texts. The body does nothing. */
export function renderStandardEntry(skill: Skill): string {
  const { file, frontMatterIssue, routing } = skill;
  const hasBom = existsSync(file) && readFileSync(file, 'utf8').startsWith(BOM);
  const frontMatter = FRONT_MATTER.exec(getEffectiveSource(skill))?.[0].replace(/(?<!\n)$/, '\n') ?? '';
  // Without a description, a host can list the first line of the body.
  const firstLine = frontMatterIssue?.kind === 'no-description' ? `${routing.description}\n\n` : '';
  return `${hasBom ? BOM : ''}${frontMatter}${firstLine}${INERT_BODY}\n`;
}

/** Places every entry in `.agents/skills` of the working directory, because not every host searches its parents. */
export function planStandardEntries(skills: Skill[], { readEntryFiles }: HostDefinition): EntryLayout {
  const workingPath = findWorkingPath(skills);
  const layout: EntryLayout = { entries: new Map(), manifests: [], installedFiles: [], workingPath, parentCount: 0 };
  const usedNames = new Set<string>();
  for (const skill of skills) {
    const baseName = skill.directoryName.replace(/^\.+$|[/\\:\p{Cc}]/gu, '-');
    let name = baseName;
    for (let count = 2; usedNames.has(name.toLowerCase()); count++) name = `${baseName}-${count}`;
    usedNames.add(name.toLowerCase());
    const directory = posix.join(workingPath, '.agents/skills', name);
    layout.entries.set(skill.listedName, { path: `${directory}/${SKILL_FILE}`, content: renderStandardEntry(skill) });
    for (const [path, content] of Object.entries(readEntryFiles?.(skill) ?? {}))
      layout.installedFiles.push({ path: `${directory}/${path}`, content });
  }
  return layout;
}

/** Maps the host's names and paths of `skills` to their listed names. */
export function createSkillResolver(skills: Skill[], { rootDirectory, entries }: Workspace) {
  const normalizeName = (name: string) => name.trim().replace(/[^\p{L}\p{N}]+/gu, '-');
  // Of two skills with one name, the first is resolved.
  const reversedSkills = skills.toReversed();
  const skillByName = new Map([
    ...reversedSkills.map((skill) => [normalizeName(getStandardName(skill)), skill.listedName] as const),
    // Copilot CLI replaces only spaces.
    ...reversedSkills.map((skill) => [getStandardName(skill).replace(/\s+/g, '-'), skill.listedName] as const),
    ...reversedSkills.map((skill) => [getStandardName(skill), skill.listedName] as const),
  ]);
  const skillByPath = new Map([...entries].map(([listedName, { path }]) => [join(rootDirectory, path), listedName]));
  return {
    resolveSkillName: (name: string) => skillByName.get(name) ?? name,
    findSkillByPath: (path: string) => skillByPath.get(join(path)),
  };
}
