import { extname } from 'node:path';
import { readText } from '../util/files.ts';
import type { ParsedDocument } from './document.ts';
import { MAX_MEGABYTES } from './limits.ts';
import { createLocatedError } from './messages.ts';
import { parseCsv } from './parse-csv.ts';
import { parseJson, parseJsonLines } from './parse-json.ts';
import { parseYaml } from './parse-yaml.ts';

export type FileFormat = keyof typeof PARSERS;

const PARSERS = { json: parseJson, jsonl: parseJsonLines, yaml: parseYaml, csv: parseCsv };

const FORMATS_BY_EXTENSION: Record<string, FileFormat> = {
  '.json': 'json',
  '.jsonc': 'json',
  '.jsonl': 'jsonl',
  '.ndjson': 'jsonl',
  '.yaml': 'yaml',
  '.yml': 'yaml',
  '.csv': 'csv',
  '.tsv': 'csv',
};

export function getFileFormat(file: string): FileFormat | undefined {
  return FORMATS_BY_EXTENSION[extname(file).toLowerCase()];
}

export function requireFileFormat(file: string): FileFormat {
  const format = getFileFormat(file);
  if (!format) throw createLocatedError({ file }, 'an eval set must be a .json, .jsonl, .yaml or .csv file.');
  return format;
}

export function parseFile(file: string): ParsedDocument {
  requireFileFormat(file);
  return parseText(readText(file, MAX_MEGABYTES), file);
}

/** Parses `source` in the format that the extension of `file` specifies. `source` has no byte order mark. */
export function parseText(source: string, file: string): ParsedDocument {
  const parse = PARSERS[requireFileFormat(file)];
  const text = removeCodeFence(source.replace(/\r\n?/g, '\n'));
  return text.trim() === '' ? { root: [] } : parse(text, file);
}

/** An eval set that was copied from a model's response often has a Markdown code fence. Line numbers are preserved. */
function removeCodeFence(text: string): string {
  const trimmed = text.trimEnd();
  return trimmed.startsWith('```') && trimmed.endsWith('\n```') ? trimmed.slice(trimmed.indexOf('\n'), -3) : text;
}
