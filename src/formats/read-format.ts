import { visit } from 'jsonc-parser';
import { z } from 'zod';
import { UserError } from '../util/errors.ts';
import { readText } from '../util/files.ts';
import { getLineNumber } from '../util/text/format.ts';

type FormatSchema = z.ZodObject<{ format: z.ZodLiteral<string>; version?: z.ZodLiteral<number> }>;

/** Returns `, line L, column C`, or an empty string. `JSON.parse` does not always report a position. */
function locateSyntaxError(text: string): string {
  let location = '';
  try {
    const onError = (_code: number, _offset: number, _length: number, line: number, column: number) => {
      location = `, line ${line + 1}, column ${column + 1}`;
      throw new SyntaxError();
    };
    visit(text, { onError }, { disallowComments: true });
  } catch {
    // The visit ends at the first syntax error, or with a stack overflow on deeply nested input.
  }
  return location;
}

export function readJson(file: string, maxMegabytes: number): unknown {
  return parseJson(file, readText(file, maxMegabytes));
}

/** Throws a `UserError` with `file` and the location of a syntax error. */
export function parseJson(file: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    if (text.trim() === '') throw new UserError(`${file}: the file is empty.`);
    const conflictOffset = text.search(/^<{7} /m);
    if (conflictOffset < 0) throw new UserError(`${file}${locateSyntaxError(text)}: not valid JSON.`);
    const line = getLineNumber(text, conflictOffset);
    throw new UserError(`${file}, line ${line}: a merge conflict is unresolved. Keep one side.`);
  }
}

/** Parses `data` with the schema of a format. Throws a `UserError` with the path of the first invalid field. */
export function validateFormat<Format extends z.ZodObject>(
  file: string,
  data: unknown,
  schema: Format,
): z.infer<Format> {
  const { shape } = schema as unknown as FormatSchema;
  const { format, version } = Object(data);
  if (format !== shape.format.value) throw new UserError(`${file}: this is not a ${shape.format.value} file.`);
  if (shape.version && version > shape.version.value) {
    throw new UserError(
      `${file}: this is version ${version} of its format, and this skill-trigger reads version ${shape.version.value}. Update skill-trigger.`,
    );
  }
  const parsed = schema.safeParse(data, { reportInput: true });
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  const cause = issue?.input === undefined ? 'this is missing' : issue.message.replace(/^Invalid \w+: /, '');
  throw new UserError(`${file}, ${z.core.toDotPath(issue?.path ?? [])}: ${cause}.`);
}

/** Reads and validates a JSON file that skill-trigger wrote. */
export function readFormat<Format extends z.ZodObject>(
  file: string,
  maxMegabytes: number,
  schema: Format,
): z.infer<Format> {
  return validateFormat(file, readJson(file, maxMegabytes), schema);
}
