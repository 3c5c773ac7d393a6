/** Returns the most frequent item. In a tie, returns the one that appears first. */
export function findMostFrequent<Item>(items: Item[]): Item | undefined {
  return [...Map.groupBy(items, (item) => item).values()].sort((a, b) => b.length - a.length)[0]?.[0];
}

/** Compares strings by UTF-16 code unit, so that the order does not depend on the locale. */
export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
