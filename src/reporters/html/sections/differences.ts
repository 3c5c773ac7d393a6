import type { PairedTest } from '../../../formats/paired-test.ts';
import { DIFFERENCE_DEFINITION, formatDifference, formatVerdictDetail } from '../../messages/paired-test.ts';
import type { Section, Severity } from '../views.ts';

const VERDICT_SEVERITIES: Record<PairedTest['verdict'], Severity> = {
  better: 'success',
  worse: 'failure',
  inconclusive: 'neutral',
};

/** Shows the verdict and the difference of each of `tests`. */
export function buildDifferencesSection(referenceName: string, tests: (PairedTest & { name: string })[]): Section {
  return {
    id: 'differences',
    title: `Differences from ${referenceName}`,
    subtitle: `${DIFFERENCE_DEFINITION} Ranges are 95% intervals.`,
    template: 'items',
    view: tests.map((test) => ({
      severity: VERDICT_SEVERITIES[test.verdict],
      badge: test.verdict,
      title: test.name,
      text: `${formatDifference(test.difference)}: ${formatVerdictDetail(test)}`,
      details: undefined,
    })),
  };
}
