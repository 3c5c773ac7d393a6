/** Returns the text between the `<tagName>` tags of `prompt`, or an empty string if there are none. */
export function readSection(prompt: string, tagName: string): string {
  return new RegExp(`^<${tagName}>\\n(.*?)\\n?^</${tagName}>`, 'ms').exec(prompt)?.[1] ?? '';
}

/** Parses a section that contains one JSON value on each line. */
export function readSectionRows<Row>(prompt: string, tagName: string): Row[] {
  return readSection(prompt, tagName)
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
