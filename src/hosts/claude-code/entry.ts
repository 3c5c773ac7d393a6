import type { RoutingKeys, Skill } from '../../skills/skill.ts';
import { toYaml } from '../../skills/yaml.ts';
import { UserError } from '../../util/errors.ts';
import { INERT_BODY } from '../shared/entry-layout.ts';

/** Renders a file that Claude Code lists like the installed skill, with a body that does nothing. */
export function renderEntry({ routing: keys }: Skill): string {
  const description = keys.description.trim();
  const routing: RoutingKeys = {
    ...keys,
    description,
    // Claude Code would list the inert body instead of an empty description.
    ...(description === '' && { 'disable-model-invocation': true }),
  };
  const lines = Object.entries(routing)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}: ${toYaml(value)}`);
  return ['---', ...lines, '---', INERT_BODY, ''].join('\n');
}

/** Returns the listed name without the prefix of the plugin. */
export function getLocalName({ listedName, plugin }: Skill): string {
  return listedName.slice(plugin ? plugin.name.length + 1 : 0);
}

/** Returns the path, relative to a `.claude` directory or a plugin, at which a file is listed as `listedName`. */
export function getLoadPath({ listedName, file }: Pick<Skill, 'listedName' | 'file'>, asDirectory: boolean): string {
  const parts = listedName.split(':');
  if (parts.some((part) => /^[. ]*$|[/\\\p{Cc}]/u.test(part)))
    throw new UserError(`${file}: ${JSON.stringify(listedName)} cannot be the name of a skill's file. Rename it.`);
  if (asDirectory) return `skills/${listedName}/SKILL.md`;
  const path = `commands/${parts.join('/')}`;
  // A command named skill.md would get the name of its directory, and hide the other commands in it.
  return /\/skill$/i.test(path) ? `${path}/SKILL.md` : `${path}.md`;
}
