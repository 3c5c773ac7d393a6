import type { Inspection, ListingShare } from '../../formats/inspect.ts';
import type { ListingCapture } from '../../runner/host-configuration.ts';
import type { LoadedSkill } from '../../skills/inventory.ts';
import type { ListingEntry } from '../../skills/listing-entry.ts';
import { compareText } from '../../util/collections.ts';
import { toDisplayPath } from '../../util/paths.ts';

/** Computes the length of each entry, and its ratio to the listing budget. */
export function summarizeListing(
  targets: LoadedSkill[],
  entryBySkill: Map<LoadedSkill, ListingEntry>,
  { entries, budget, requiredLength }: ListingCapture,
): Pick<Inspection, 'skills' | 'others' | 'listing'> {
  const measureEntry = (name: string, entry?: ListingEntry): ListingShare => {
    const characters = entry?.line.length ?? 0;
    return { name, characters, share: budget ? characters / budget : null };
  };
  const skillByEntry = new Map(entryBySkill.entries().map(([loadedSkill, entry]) => [entry, loadedSkill]));
  const characters = entries.map(({ line }) => line).join('\n').length;
  return {
    skills: targets
      .map((target) => ({
        ...measureEntry(target.skill.listedName, entryBySkill.get(target)),
        file: toDisplayPath(target.skill.file),
        scope: target.scope,
        entry: entryBySkill.get(target)?.line ?? null,
      }))
      .sort((a, b) => compareText(a.name, b.name)),
    others: entries.flatMap((entry): Inspection['others'] => {
      const loadedSkill = skillByEntry.get(entry);
      const source = !loadedSkill ? 'bundled' : loadedSkill.source.command ? 'command' : 'skill';
      return loadedSkill?.isTarget ? [] : [{ ...measureEntry(entry.name, entry), source }];
    }),
    listing: { characters, budget, needed: requiredLength ?? characters },
  };
}
