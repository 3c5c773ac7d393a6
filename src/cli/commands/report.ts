import { REPORT_OPTIONS } from '../../features/report/options.ts';
import { UserError } from '../../util/errors.ts';
import { defineCommand } from '../command.ts';
import { RESULTS_OPTIONS } from '../options.ts';

export const reportCommand = defineCommand({
  name: 'report',
  description: 'Render a saved result as HTML, Markdown or JUnit, merge shards, or show trends over several results',
  options: { ...REPORT_OPTIONS, ...RESULTS_OPTIONS },
  flagAliases: { report: ['o', 'output'] },
  positional: 'results',
  examples: ['report results.json -o page.html', 'report shards/ --markdown summary.md', 'report reports/ --open'],
  async run({ results: paths = [], skillName, ...options }) {
    if (paths.length === 0)
      throw new UserError(
        'Pass the results to render: a results.json, or a directory. See skill-trigger report --help.',
      );
    const { readReportContent } = await import('../../features/report/index.ts');
    const content = await readReportContent(paths, skillName, options.signal);
    if (content.type === 'trends') {
      const { saveTrends } = await import('../trends-output.ts');
      return saveTrends(content.result, options);
    }
    const { createMeasurementOutput } = await import('../command-output.ts');
    const { runWithResultsDirectory } = await import('../results-directory.ts');
    if (content.type === 'single')
      for (const note of content.notes) options.onProgress({ type: 'note', message: `Skipped ${note}` });
    return runWithResultsDirectory('report', options, async () =>
      content.type === 'merged'
        ? createMeasurementOutput(content.result, options.verbose)
        : { result: content.result, text: '', exitCode: 0 },
    );
  },
});
