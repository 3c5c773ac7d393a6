import type { ListingEntry } from '../../skills/listing-entry.ts';

const LISTING = /<available_skills>\n(.*?)<\/available_skills>/s;
const ENTRY = /<skill>\s*<name>(.*?)<\/name>\s*<description>(.*?)<\/description>.*?<\/skill>/gs;
/** The skills that exceed the budget of the listing. The line follows the last complete entry. */
const BARE_NAMES = /Additional skills available \(invoke by name\): ([^<\n]*)\s*$/;
const ENTITIES: Record<string, string> = { lt: '<', gt: '>', amp: '&', quot: '"', apos: "'" };

const decodeEntities = (text: string) => text.replace(/&(\w+);/g, (entity, name: string) => ENTITIES[name] ?? entity);

/** Parses the skill listing in the system message of a request. */
export function parseListing(systemText: string): ListingEntry[] {
  const listingText = LISTING.exec(systemText)?.[1] ?? '';
  const entries = [...listingText.matchAll(ENTRY)].map(([line, name = '', description = '']) => ({
    name: decodeEntities(name),
    text: decodeEntities(description),
    line,
  }));
  const bareNames = BARE_NAMES.exec(listingText)?.[1]?.split(', ') ?? [];
  return [...entries, ...bareNames.map((name) => ({ name, text: '', line: name }))];
}
