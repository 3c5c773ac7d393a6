import type { Usage, UsageSummary } from '../formats/evaluation.ts';

export function createUsage(costUsd = 0): Usage {
  return { cost_usd: costUsd, tokens: { input: 0, cache_write: 0, cache_read: 0, output: 0 } };
}

function combineUsage(a: UsageSummary, b: UsageSummary, operator: (a: number, b: number) => number): UsageSummary {
  const combineFields = <Fields extends object>(first: Fields, second: Fields) =>
    Object.fromEntries(
      Object.entries(first).map(([key, value]) => [key, operator(value, second[key as keyof Fields] as number)]),
    ) as Fields;
  const { cost_unreported = b.cost_unreported, ...amounts } = a;
  return {
    ...combineFields(amounts, b),
    tokens: combineFields(a.tokens, b.tokens),
    ...(cost_unreported && { cost_unreported }),
  };
}

/** Returns the usage between two readings of one budget. */
export function subtractUsage(earlier: UsageSummary, later: UsageSummary): UsageSummary {
  return combineUsage(later, earlier, (a, b) => Number((a - b).toFixed(9)));
}

export function sumUsage(summaries: UsageSummary[]): UsageSummary {
  return summaries.reduce((total, summary) => combineUsage(total, summary, (a, b) => a + b));
}

/** For work that ran in parallel, such as shards. Its duration is that of the longest part. */
export function sumParallelUsage(summaries: UsageSummary[]): UsageSummary {
  return { ...sumUsage(summaries), seconds: Math.max(...summaries.map(({ seconds }) => seconds)) };
}
