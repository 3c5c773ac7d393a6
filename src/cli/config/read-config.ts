import { formatList } from '../../util/text/format.ts';
import type { Command, RawOptions } from '../command.ts';
import type { ConfigSection } from './config-file.ts';
import { openConfigFile, readSection, requireMapping } from './config-file.ts';
import { isOverriddenByBaseline, validateEntry } from './found-config-policy.ts';
import type { SkillSections } from './skill-sections.ts';
import { readVariantSections } from './variant-sections.ts';

/**
 * Returns the options that the config file sets for `command` and that `flagOptions` does not override, and a note for
 * what is not applied. A section under `skills` overrides the top level.
 */
export async function readConfig(
  command: Command,
  flagOptions: RawOptions,
): Promise<{ options: RawOptions; notes: string[] }> {
  const file = openConfigFile(flagOptions);
  if (!file) return { options: {}, notes: [] };
  const ignoredFlagNames = new Set<string>();
  const readApplicableEntries = (section: unknown, keyPath: string[]): ConfigSection => {
    const entries: ConfigSection = new Map();
    for (const [name, entry] of readSection(file, command, section, keyPath)) {
      if (name === 'skillPath' && keyPath.length > 0)
        throw entry.createError(
          'skill-path selects the section, so it cannot be set in one. Move it to the top level.',
        );
      if (name in flagOptions) continue;
      if (isOverriddenByBaseline(file, command, flagOptions, entry)) ignoredFlagNames.add(entry.flagName);
      else entries.set(name, entry);
    }
    return entries;
  };

  const { skills, variants, ...topLevelValues } = requireMapping(file, file.document.toValue(), []);
  const topLevelSection = readApplicableEntries(topLevelValues, []);
  const skillSections: SkillSections = new Map(
    Object.entries(requireMapping(file, skills, ['skills'])).map(([name, section]) => [
      name,
      readApplicableEntries(section, ['skills', name]),
    ]),
  );
  // `skill-path` is validated before it is read.
  const skillPathEntry = topLevelSection.get('skillPath');
  if (skillPathEntry) await validateEntry(file, command, skillPathEntry);

  const notes: string[] = [];
  let skillEntries: ConfigSection = new Map();
  if (skillSections.values().some((section) => section.size > 0)) {
    const { selectSkillEntries } = await import('./skill-sections.ts');
    const skillPath = flagOptions.skillPath ?? skillPathEntry?.value ?? command.options.skillPath?.default;
    skillEntries = selectSkillEntries(file, skillSections, topLevelSection, skillPath as string | string[] | undefined);
    if (skillPath === undefined)
      notes.push(
        `The sections under "skills" in the config file are not used, because ${command.name} has no skill path.`,
      );
  }
  if (ignoredFlagNames.size > 0)
    notes.push(
      `Without --update or --config, ${command.name} does not use these keys of the config file: ${formatList([...ignoredFlagNames])}. The baseline's settings apply.`,
    );

  const entries = [...new Map([...topLevelSection, ...skillEntries]).values()];
  for (const entry of entries) await validateEntry(file, command, entry);
  const options = Object.fromEntries(entries.map(({ name, value }) => [name, value]));
  // A found file must not lift the restrictions of the user's hooks by naming a directory of the project.
  if (!file.isTrusted && 'fixture' in options) options.hasFoundFixture = true;
  if (command.variantOptions) options.variants = await readVariantSections(file, command, variants, flagOptions);
  return { options, notes };
}
