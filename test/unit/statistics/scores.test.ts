import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { computeSummary, computeWilsonInterval } from '../../../src/statistics/scores.ts';

const PROPERTY_OPTIONS = { seed: 1, numRuns: 300 };

test("Wilson's interval has its known values", () => {
  expect(computeWilsonInterval(81, 263)).toEqual([expect.closeTo(0.2553, 4), expect.closeTo(0.3662, 4)]);
  expect(computeWilsonInterval(0, 20)).toEqual([0, expect.closeTo(0.1611, 4)]);
  expect(computeWilsonInterval(0, 0)).toBeNull();
});

test("Wilson's interval covers the true rate 95% of the time, on average over the rates", async () => {
  function computeCoverage(total, rate) {
    let [probability, coverage] = [(1 - rate) ** total, 0];
    for (let hitCount = 0; hitCount <= total; hitCount++) {
      const [low, high] = computeWilsonInterval(hitCount, total);
      if (low <= rate && rate <= high) coverage += probability;
      probability *= (((total - hitCount) / (hitCount + 1)) * rate) / (1 - rate);
    }
    return coverage;
  }
  const property = fc.property(fc.integer({ min: 5, max: 120 }), (total) => {
    const coverages = Array.from({ length: 99 }, (_, index) => computeCoverage(total, (index + 1) / 100));
    expect(Math.abs(coverages.reduce((sum, coverage) => sum + coverage) / coverages.length - 0.95)).toBeLessThan(0.01);
    expect(Math.min(...coverages)).toBeGreaterThan(0.83);
  });
  await fc.assert(property, { ...PROPERTY_OPTIONS, numRuns: 40 });
});

test('scores lie in their intervals, F1 is the harmonic mean, and queries without a verdict change no score', async () => {
  const rows = fc.array(fc.record({ should_trigger: fc.boolean(), pass: fc.constantFrom(true, false, null) }));
  const property = fc.property(rows, (results) => {
    const summary = computeSummary(results);
    const { precision, recall, f1, intervals } = summary;
    expect(summary.errored).toBe(results.filter(({ pass }) => pass === null).length);
    expect(computeSummary(results.filter(({ pass }) => pass !== null))).toMatchObject({
      precision,
      recall,
      f1,
      intervals,
    });
    for (const [name, interval] of Object.entries(intervals)) {
      if (interval === null) expect(summary[name]).toBeNull();
      else
        expect([0, interval[0], summary[name], interval[1], 1]).toSatisfy((bounds) =>
          bounds.every((bound, index) => !(bound > bounds[index + 1])),
        );
    }
    if (precision && recall) expect(f1).toBeCloseTo(2 / (1 / precision + 1 / recall), 10);
  });
  await fc.assert(property, PROPERTY_OPTIONS);
});
