import { appendFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { SavedResult } from '../formats/select.ts';
import { listEvaluations } from '../formats/select.ts';
import { buildAnnotations } from '../reporters/github.ts';
import { renderJunit } from '../reporters/junit.ts';
import { renderMarkdown } from '../reporters/markdown/render-markdown.ts';
import { writeOutputFile } from '../results/output-files.ts';
import type { ResultsOptions } from './options.ts';

/** Writes the files of `--markdown` and `--junit`. On GitHub Actions, a check also gets annotations and a summary. */
export function writeCiReports(result: SavedResult, { markdown, junit }: ResultsOptions): void {
  if (markdown) writeOutputFile({ path: markdown, flag: '--markdown' }, renderMarkdown(result));
  if (junit) writeOutputFile({ path: junit, flag: '--junit' }, renderJunit(result));
  const { GITHUB_ACTIONS, GITHUB_STEP_SUMMARY, GITHUB_WORKSPACE = '.' } = process.env;
  if (!GITHUB_ACTIONS || result.format !== 'skill-trigger/check' || listEvaluations(result)[0]?.shard) return;
  // Annotations are logging commands, which `writeLog` would neutralize.
  for (const annotation of buildAnnotations(result, resolve(GITHUB_WORKSPACE))) console.error(annotation);
  if (GITHUB_STEP_SUMMARY) appendFileSync(GITHUB_STEP_SUMMARY, renderMarkdown(result));
}
