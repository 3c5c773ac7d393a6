import { mkdtempDisposableSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, sep } from 'node:path';
import { onTestFinished } from 'vitest';
import { readEvalSets } from '../../../src/eval-sets/read-eval-sets.ts';
import { UserError } from '../../../src/util/errors.ts';
import { writeFiles } from '../../support/sandbox.ts';

/** Creates a directory that contains `files` and is removed after the test. */
export function createTestDirectory(files = {}) {
  const { path, remove } = mkdtempDisposableSync(join(tmpdir(), 'st-eval-set-'));
  onTestFinished(remove);
  writeFiles(path, files);
  return path;
}

/**
 * Reads `files` as eval sets. Each of `labels` has the form `pdf + query` or `pdf - query`. The message of a `UserError`
 * is returned as `error`. Paths in the result are relative.
 */
export function readEvalFiles(
  files,
  skills = ['pdf'],
  sources = Object.keys(files).map((file) => ({ file })),
  competitors = [],
) {
  const directory = createTestDirectory(files);
  const stripDirectory = (text) => text.replaceAll(directory + sep, '');
  try {
    const { queries, notes } = readEvalSets(
      sources.map((source) => ({ ...source, file: join(directory, source.file) })),
      skills.map((skill) => (typeof skill === 'string' ? { listedName: skill, aliases: [] } : skill)),
      competitors,
    );
    return {
      queries: queries.map((query) => ({ ...query, file: stripDirectory(query.file) })),
      labels: queries.map(({ skill, should_trigger, query }) => `${skill} ${should_trigger ? '+' : '-'} ${query}`),
      notes: notes.map(stripDirectory),
    };
  } catch (error) {
    if (error instanceof UserError) return { error: stripDirectory(error.message) };
    throw error;
  }
}

export const readJsonSet = (content, skills) => readEvalFiles({ 'set.json': content }, skills);
export const createPositive = (query, fields) => ({ query, should_trigger: true, ...fields });
export const createNegative = (query, fields) => ({ query, should_trigger: false, ...fields });
export const createExpectation = (query, expected_skill, fields) => ({ query, expected_skill, ...fields });
