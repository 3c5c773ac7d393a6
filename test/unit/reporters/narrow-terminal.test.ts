import { stripVTControlCharacters } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createComparison, createEvalResult, createMiss, createRow } from '../../support/sample-results.ts';

const QUERY = 'Combine the quarterly statements from accounting into one document, and number its pages consecutively';

test('at 80 columns a failed query is printed whole, and no line is wider than the terminal', async () => {
  const { columns } = process.stderr;
  onTestFinished(() => {
    process.stderr.columns = columns;
    vi.resetModules();
  });
  process.stderr.columns = 80;
  vi.resetModules();
  const { formatComparison, formatEvaluation } = await import('../../../src/reporters/terminal/evaluation.ts');
  const result = createEvalResult([createRow(QUERY, true, [createMiss(), createMiss()])], { names: ['pdf', 'docx'] });
  result.stamp = { ...result.stamp, simulated: true };
  for (const output of [formatEvaluation(result, false), formatComparison(createComparison(result, result))]) {
    const text = stripVTControlCharacters(output);
    expect(text.replace(/\s+/g, ' ')).toContain(QUERY);
    expect(text.split('\n').filter((line) => line.length > 80)).toEqual([]);
  }
});
