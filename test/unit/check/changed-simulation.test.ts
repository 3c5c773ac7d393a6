import { expect, test } from 'vitest';
import { REGRESSION_MIX, simulateEdits, summarizeEdits } from '../../support/changed-simulation.ts';

test('--changed catches 90% of the harmful edits, and makes at most a sixth of the runs unless it widens', async () => {
  const edits = await simulateEdits(REGRESSION_MIX, 'typical', 20);
  const { fullFailureRate, detectionRate } = summarizeEdits(edits);
  expect(fullFailureRate).toBeGreaterThan(0.9);
  expect(detectionRate).toBeGreaterThanOrEqual(0.9);
  const { changedRunCount, fullRunCount } = summarizeEdits(edits.filter(({ changed }) => !changed.isWidened));
  expect(changedRunCount).toBeLessThanOrEqual(fullRunCount / 6);
});
