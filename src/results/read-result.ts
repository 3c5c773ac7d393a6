import { join } from 'node:path';
import { checkResultSchema } from '../formats/check.ts';
import { diagnosisSchema } from '../formats/diagnosis.ts';
import { comparisonSchema, evalResultSchema } from '../formats/evaluation.ts';
import { loopResultSchema } from '../formats/loop.ts';
import { parseJson, readJson, validateFormat } from '../formats/read-format.ts';
import { forgeResultSchema, packResultSchema } from '../formats/release.ts';
import type { SavedResult } from '../formats/select.ts';
import { creatorEvalSchema, creatorLoopSchema, detectCreatorFormat } from '../formats/skill-creator.ts';
import { variantComparisonSchema } from '../formats/variant-comparison.ts';
import { createFileError, getErrorCode, UserError } from '../util/errors.ts';
import { decodeText, isDirectory } from '../util/files.ts';
import { toSingleLine } from '../util/text/sanitize.ts';
import { RESULT_FILE } from './results-directory.ts';

const MAX_MEGABYTES = 256;
const SCHEMAS = [
  evalResultSchema,
  comparisonSchema,
  loopResultSchema,
  checkResultSchema,
  diagnosisSchema,
  variantComparisonSchema,
  packResultSchema,
  forgeResultSchema,
  creatorEvalSchema,
  creatorLoopSchema,
];
const REMEDY =
  "Pass the results.json of run-eval, run-loop, check, diagnose, compare, pack or forge, or of skill-creator's scripts.";

function validateResult(file: string, data: unknown): SavedResult {
  if (typeof data !== 'object' || data === null) throw new UserError(`${file}: this is not a result. ${REMEDY}`);

  const result = { format: detectCreatorFormat(data), ...data } as { format: unknown; version?: unknown };
  const schema = SCHEMAS.find(({ shape }) => shape.format.value === result.format);
  if (!schema) {
    const fileType = typeof result.format === 'string' ? `a "${toSingleLine(result.format.slice(0, 60))}" file, ` : '';
    throw new UserError(`${file}: this is ${fileType}not a result. ${REMEDY}`);
  }
  validateFormat(file, result, schema);
  // The copy that zod returns omits the unknown fields.
  return result as SavedResult;
}

/** Reads a result file, or the `results.json` in a directory. Unknown fields are preserved. */
export function readResult(path: string): SavedResult {
  try {
    const file = isDirectory(path) ? join(path, RESULT_FILE) : path;
    return validateResult(file, readJson(file, MAX_MEGABYTES));
  } catch (error) {
    throw getErrorCode(error) ? createFileError(error, path, 'cannot be read') : error;
  }
}

/** Reads a result from a stream such as stdin. `name` starts the message of an error. */
export async function readResultStream(stream: AsyncIterable<Buffer>, name: string): Promise<SavedResult> {
  const chunks: Buffer[] = [];
  let byteCount = 0;
  for await (const chunk of stream) {
    byteCount += chunk.length;
    if (byteCount > MAX_MEGABYTES * 2 ** 20)
      throw new UserError(`${name}: larger than the limit of ${MAX_MEGABYTES} MB.`);
    chunks.push(chunk);
  }
  return validateResult(name, parseJson(name, decodeText(name, Buffer.concat(chunks))));
}
