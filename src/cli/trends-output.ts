import { join, resolve } from 'node:path';
import { redactResult } from '../formats/redact.ts';
import type { Trends } from '../formats/trends.ts';
import { renderTrendsHtml } from '../reporters/html/pages/trends.ts';
import { renderTrendsMarkdown } from '../reporters/markdown/trends.ts';
import { formatUnwrappedField, joinLines } from '../reporters/terminal/layout.ts';
import { formatTrends } from '../reporters/terminal/trends.ts';
import { writeOutputFile } from '../results/output-files.ts';
import { createResultsDirectory } from '../results/results-directory.ts';
import { UserError } from '../util/errors.ts';
import { toJson, writeFileAtomically } from '../util/files.ts';
import { toDisplayPath } from '../util/paths.ts';
import type { CommandOutput } from './command.ts';
import type { ResultsOptions } from './options.ts';
import { RESULTS_OPTIONS } from './options.ts';

/** Trends are not saved as `results.json`, so that the next `report` of the directory does not read them. */
const TRENDS_FILE = 'trends.json';

/** Writes the JSON, the HTML report and the Markdown summary of trends. */
export async function saveTrends(rawTrends: Trends, options: ResultsOptions): Promise<CommandOutput<Trends>> {
  const { resultsDir = RESULTS_OPTIONS.resultsDir.default, report = 'auto', markdown } = options;
  if (options.junit)
    throw new UserError('Trends have no test cases. Pass one result with --junit, or remove the flag.');
  const trends = redactResult(rawTrends);
  const directory = createResultsDirectory(resultsDir, 'trends');
  const resultFile = resolve(directory, TRENDS_FILE);
  const reportFile =
    report === 'none' ? undefined : resolve(report === 'auto' ? join(directory, 'report.html') : report);
  writeFileAtomically(resultFile, toJson(trends));
  if (markdown) writeOutputFile({ path: markdown, flag: '--markdown' }, renderTrendsMarkdown(trends));
  if (reportFile) {
    writeOutputFile({ path: reportFile, flag: '--report' }, renderTrendsHtml(trends));
    if (options.open) await (await import('open')).default(reportFile).catch(() => {});
  }
  const text = joinLines(
    formatTrends(trends, options.verbose),
    formatUnwrappedField('Report', toDisplayPath(reportFile ?? resultFile)),
  );
  return { result: trends, text, exitCode: 0, files: { report: reportFile, result: resultFile } };
}
