import { getFlagName } from '../../util/options.ts';
import { suggestNearestName } from '../../util/text/suggest-name.ts';
import type { Command, RawOptions } from '../command.ts';
import type { ConfigFile } from './config-file.ts';
import { findOption, readSection, requireMapping } from './config-file.ts';
import { validateEntry } from './found-config-policy.ts';

/** Returns the options of each section under `variants`. With `--variant`, only the sections that it names are read. */
export async function readVariantSections(
  file: ConfigFile,
  command: Command,
  sections: unknown,
  flagOptions: RawOptions,
): Promise<Record<string, RawOptions>> {
  const variantCommand = { ...command, options: command.variantOptions ?? {} };
  const keys = Object.entries(variantCommand.options).map((option) => getFlagName(...option));
  const variants = new Map<string, RawOptions>();
  for (const [name, section] of Object.entries(requireMapping(file, sections, ['variants']))) {
    const keyPath = ['variants', name];
    if (Array.isArray(flagOptions.variant) && !flagOptions.variant.includes(name)) {
      // The name remains, for the suggestion after a misspelled one.
      variants.set(name, {});
      continue;
    }
    for (const key of Object.keys(requireMapping(file, section, keyPath)))
      if (!findOption(variantCommand, key))
        throw file.document.createError(
          [...keyPath, key],
          `"${key}" is not a variant key.${suggestNearestName(key, keys)} The keys are ${keys.join(', ')}.`,
        );
    const entries = [...readSection(file, variantCommand, section, keyPath).values()];
    for (const entry of entries) await validateEntry(file, variantCommand, entry);
    variants.set(name, Object.fromEntries(entries.map((entry) => [entry.name, entry.value])));
  }
  return Object.fromEntries(variants);
}
