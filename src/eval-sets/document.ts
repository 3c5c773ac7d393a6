/** An object in the user's file. A Map preserves the order of numeric keys and treats `__proto__` as an ordinary key. */
export type Mapping = Map<unknown, unknown>;

export type MappingEntry = [key: string, value: unknown];

/** The result of every parser: scalars, arrays and mappings. */
export interface ParsedDocument {
  root: unknown;
  /** The position of each item of `root`, such as `line 3`, for formats that number their lines, rows or documents. */
  itemPositions?: string[];
}

export function isMapping(value: unknown): value is Mapping {
  return value instanceof Map;
}

export function isBlank(value: unknown): boolean {
  return value === undefined || value === null || (typeof value === 'string' && value.trim() === '');
}

/** Returns the entries of a mapping with their keys as strings, or an empty list for any other value. */
export function getEntries(value: unknown): MappingEntry[] {
  return isMapping(value) ? Array.from(value, ([key, item]) => [typeof key === 'object' ? '' : String(key), item]) : [];
}

/** Converts each mapping in `value` to an object. */
export function toPlainValue(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toPlainValue);
  return isMapping(value)
    ? Object.fromEntries(getEntries(value).map(([key, item]) => [key, toPlainValue(item)]))
    : value;
}
