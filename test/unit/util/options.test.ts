import { expect, test } from 'vitest';
import { defineOptions } from '../../../src/util/options.ts';
import { resolveOptions } from '../../../src/util/resolve-options.ts';

const TABLE = defineOptions('Input', {
  rowCount: { type: 'integer', description: '', default: 3, range: { min: 1, max: 9 } },
  holdout: { type: 'number', description: '', range: { min: 0, below: 1 } },
  maxCost: { type: 'number', description: '', default: 10, range: { above: 0 } },
  models: { type: 'string', description: '', repeatable: true, flagName: 'model' },
  fresh: { type: 'boolean', description: '' },
});

test('defaults replace missing and undefined options, and undeclared properties are kept', () => {
  const { signal } = new AbortController();
  expect(resolveOptions(TABLE, { rowCount: undefined, holdout: 0, signal })).toStrictEqual({
    rowCount: 3,
    maxCost: 10,
    holdout: 0,
    signal,
  });
});

test('a number without an upper bound may be Infinity', () => {
  expect(resolveOptions(TABLE, { maxCost: Infinity }).maxCost).toBe(Infinity);
});

test.each([
  [{ rowCount: 0 }, '--row-count must be an integer from 1 to 9.'],
  [{ rowCount: 10 }, '--row-count must be an integer from 1 to 9.'],
  [{ rowCount: 1.5 }, '--row-count must be an integer from 1 to 9.'],
  [{ rowCount: '2' }, '--row-count must be an integer from 1 to 9.'],
  [{ holdout: 1 }, '--holdout must be a number from 0 to below 1.'],
  [{ maxCost: 0 }, '--max-cost must be a number above 0.'],
  [{ maxCost: NaN }, '--max-cost must be a number above 0.'],
  [{ models: 'sonnet' }, '--model must be an array.'],
  [{ models: ['sonnet', ' '] }, '--model must not be empty.'],
  [{ fresh: 'yes' }, '--fresh must be true or false.'],
])('%o is rejected with its flag name', (options, message) => {
  expect(() => resolveOptions(TABLE, options)).toThrow(message);
});
