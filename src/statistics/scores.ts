import type { Interval, QueryResult, SkillScore, Summary } from '../formats/evaluation.ts';
import { computeConfusionMatrix } from './confusion-matrix.ts';

export const Z_95 = 1.959964;

/** Computes the 95% Wilson score interval, which remains valid for small counts and for proportions of 0 and 1. */
export function computeWilsonInterval(successCount: number, total: number): Interval | null {
  if (total === 0) return null;
  const center = (successCount + Z_95 ** 2 / 2) / (total + Z_95 ** 2);
  const margin =
    (Z_95 * Math.sqrt((successCount * (total - successCount)) / total + Z_95 ** 2 / 4)) / (total + Z_95 ** 2);
  return [successCount === 0 ? 0 : center - margin, successCount === total ? 1 : center + margin];
}

const computeRatio = (numerator: number, denominator: number) => (denominator === 0 ? null : numerator / denominator);

export function computeSummary(results: Pick<QueryResult, 'should_trigger' | 'pass' | 'satisfied_by'>[]): Summary {
  const countRows = (shouldTrigger: boolean, pass: boolean) =>
    results.filter((row) => row.should_trigger === shouldTrigger && row.pass === pass).length;
  const truePositives = countRows(true, true) - results.filter((row) => row.satisfied_by).length;
  const falseNegatives = countRows(true, false);
  const falsePositives = countRows(false, false);
  const passed = countRows(true, true) + countRows(false, true);
  const failed = falseNegatives + falsePositives;
  // F1 = 2J / (1 + J), where the Jaccard index J is a proportion, so the interval of J maps onto that of F1.
  const jaccardInterval = computeWilsonInterval(truePositives, truePositives + failed);
  return {
    total: results.length,
    passed,
    failed,
    errored: results.length - passed - failed,
    precision: computeRatio(truePositives, truePositives + falsePositives),
    recall: computeRatio(truePositives, truePositives + falseNegatives),
    f1: computeRatio(2 * truePositives, 2 * truePositives + failed),
    intervals: {
      precision: computeWilsonInterval(truePositives, truePositives + falsePositives),
      recall: computeWilsonInterval(truePositives, truePositives + falseNegatives),
      f1: jaccardInterval && (jaccardInterval.map((bound) => (2 * bound) / (1 + bound)) as Interval),
    },
  };
}

export function countPassed(results: Pick<QueryResult, 'pass'>[]): number {
  return results.filter(({ pass }) => pass).length;
}

export function scoreSkills(
  skills: Omit<SkillScore, 'summary'>[],
  results: Pick<QueryResult, 'skill' | 'should_trigger' | 'pass'>[],
): SkillScore[] {
  const resultsBySkill = Map.groupBy(results, ({ skill }) => skill);
  return skills.map(({ name, description }) => ({
    name,
    description,
    summary: computeSummary(resultsBySkill.get(name) ?? []),
  }));
}

/** Computes the fields of an evaluation that derive from its rows. */
export function computeScores(skills: Omit<SkillScore, 'summary'>[], results: QueryResult[]) {
  return {
    results,
    summary: computeSummary(results),
    skills: scoreSkills(skills, results),
    matrix: computeConfusionMatrix(results),
  };
}
