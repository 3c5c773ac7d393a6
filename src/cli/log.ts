/** Matches the start of a GitHub Actions or Azure Pipelines logging command. */
const LOGGING_COMMAND = /(?<=^[^\S\n]*):(?=:)|##(?=\[|vso\[)/gm;
/** `JSON.stringify` does not escape these, and a terminal or a CI runner would interpret them. */
const UNSAFE_IN_JSON = /[\u007f-\u009f\u202a-\u202e\u2066-\u2069]|#(?=#(?:vso)?\[)/g;

/** Writes to stderr. An inserted word joiner keeps a CI runner from executing user text as a logging command. */
export function writeLog(text: string): void {
  console.error(text.replace(LOGGING_COMMAND, '$&\u2060'));
}

export function serializeResult(result: unknown): string {
  const escapeCharacter = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(result, null, 2).replace(UNSAFE_IN_JSON, escapeCharacter)}\n`;
}

/** Writes `result` to stdout as JSON. */
export function writeResult(result: unknown): void {
  process.stdout.write(serializeResult(result));
}
