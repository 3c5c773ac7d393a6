import { closest, distance } from 'fastest-levenshtein';

const MAX_COMPARED_LENGTH = 100;

/** Returns a sentence, with a leading space, that suggests the nearest of `knownNames`. It is empty if there is none. */
export function suggestNearestName(name: string, knownNames: string[]): string {
  const normalizeName = (text: string) =>
    text
      .slice(0, MAX_COMPARED_LENGTH)
      .toLowerCase()
      .replace(/[\s_-]/g, '');
  const namesByKey = new Map(knownNames.map((knownName) => [normalizeName(knownName), knownName]));
  const key = normalizeName(name);
  const allKeys = [...namesByKey.keys()];
  // By edit distance alone, `maxCost` is nearer to `maxRuns` than to `maxCostUsd`.
  const containingKeys = allKeys.filter((knownKey) => knownKey.includes(key));
  const nearestName = namesByKey.get(closest(key, containingKeys.length > 0 ? containingKeys : allKeys));
  return nearestName === undefined ? '' : ` The nearest name is "${nearestName}".`;
}

/** Returns the one of `knownNames` of which `name` is a likely misspelling. */
export function findSimilarName(name: string, knownNames: string[]): string | undefined {
  const key = name.slice(0, MAX_COMPARED_LENGTH).toLowerCase();
  const namesByKey = new Map(knownNames.map((knownName) => [knownName.toLowerCase(), knownName]));
  if (namesByKey.size === 0) return undefined;
  const nearestKey = closest(key, [...namesByKey.keys()]);
  return distance(key, nearestKey) <= Math.max(2, key.length / 4) ? namesByKey.get(nearestKey) : undefined;
}
