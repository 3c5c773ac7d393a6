import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { countCoveredDays } from '../../../src/features/curate/lifecycle.ts';
import { DAY_MS } from '../../../src/features/curate/skill-usage.ts';

test('covered days are the days with a conversation, and gaps of up to three days between them', async () => {
  await fc.assert(
    fc.property(fc.uniqueArray(fc.nat(60)), fc.nat(60), (unsortedDays, startDay) => {
      const days = unsortedDays.toSorted((a, b) => a - b);
      const isCovered = (day) => days.find((next) => next >= day) - days.findLast((previous) => previous <= day) <= 4;
      const expected = Array.from({ length: 61 }, (_, day) => day).filter((day) => day > startDay && isCovered(day));
      expect(countCoveredDays(days, startDay * DAY_MS, 61 * DAY_MS)).toBe(expected.length);
    }),
    { seed: 1 },
  );
});
