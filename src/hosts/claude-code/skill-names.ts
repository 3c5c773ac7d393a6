import { join } from 'node:path';
import type { Preflight } from '../../runner/host.ts';
import type { Skill } from '../../skills/skill.ts';
import type { Workspace } from '../shared/workspace.ts';
import type { TranslatorOptions } from './event-translator.ts';

/** Maps every name by which a Skill call reaches one of `skills` to its listed name. */
function mapSkillNames(skills: Skill[], { commands, listing }: Preflight): Map<string, string> {
  const lineByName = new Map(listing.map(({ name, line }) => [name, line]));
  const skillByName = new Map(skills.map(({ listedName }) => [listedName, listedName]));
  const claims = skills.flatMap(({ listedName, plugin, aliases }) =>
    aliases.filter((alias) => !lineByName.has(alias)).map((alias) => ({ alias, listedName, plugin })),
  );
  // The listing shows a second name only for the skill that it resolves to.
  for (const { alias, listedName } of claims)
    if (lineByName.get(listedName)?.startsWith(`- ${listedName} (${alias})`))
      skillByName.getOrInsert(alias, listedName);

  // `commands` includes the aliases of plugin skills. Any further occurrence is a command, which takes precedence.
  const commandsByName = Map.groupBy(commands, (name) => name);
  for (const [alias, aliasClaims] of Map.groupBy(claims, ({ alias }) => alias)) {
    const pluginClaimCount = aliasClaims.filter(({ plugin }) => plugin).length;
    if ((commandsByName.get(alias)?.length ?? 0) > pluginClaimCount) continue;
    const [listedName] = aliasClaims.map((claim) => claim.listedName).sort();
    skillByName.getOrInsert(alias, listedName as string);
  }
  return skillByName;
}

export function createTranslatorOptions(
  skills: Skill[],
  { directory, rootDirectory, entries }: Workspace,
  preflight: Preflight,
): Required<TranslatorOptions> {
  return {
    workspaceDirectory: directory,
    skillByName: mapSkillNames(skills, preflight),
    skillByFile: new Map([...entries].map(([name, { path }]) => [join(rootDirectory, path), name])),
  };
}
