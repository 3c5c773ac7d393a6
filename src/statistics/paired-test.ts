import { mean, normal } from 'jstat';
import type { EvalCase } from '../formats/eval-case.ts';
import { getCaseId, groupByCase, pickCase } from '../formats/eval-case.ts';
import type { EvalResult, QueryResult } from '../formats/evaluation.ts';
import type { Difference, PairedTest } from '../formats/paired-test.ts';
import type { MeanDifference, Stratum } from './mean-difference.ts';
import { ALPHA, adjustPValues, testMeanDifference } from './mean-difference.ts';

const TARGET_POWER = 0.8;
/** `more_queries` names the observed difference if it is larger than these, or else the first that needs more queries. */
const TARGET_DIFFERENCES = [0.1, 0.05, 0.02, 0.01];

/** The trigger rates of one case. A rate is undefined if the case has no label of that kind. */
interface CaseScore {
  evalCase: EvalCase;
  recall?: number;
  falseTriggerRate?: number;
  pass: boolean | null;
}

type RateName = 'recall' | 'falseTriggerRate';

const computeMean = (values: number[]) => (values.length > 0 ? mean(values) : undefined);
const computeTriggerRate = (rows: QueryResult[]) => computeMean(rows.map(({ triggers, runs }) => triggers / runs));
const listRates = (scores: CaseScore[], name: RateName) => scores.flatMap((score) => score[name] ?? []);

/** A result has the row of an implied negative only if it fails, so the rates must not depend on such rows. */
function scoreCase(rows: [QueryResult, ...QueryResult[]]): CaseScore {
  const [{ run_details, runs }] = rows;
  const positives = rows.filter((row) => row.should_trigger);
  const negatives = rows.filter((row) => !row.should_trigger && !row.expected_other_skills);
  const isCollectionNegative = positives.length === 0 && (rows.length > 1 || negatives.length === 0);
  return {
    evalCase: pickCase(rows[0]),
    recall: computeTriggerRate(positives),
    falseTriggerRate: isCollectionNegative
      ? run_details.filter(({ outcome }) => outcome === 'hit').length / runs
      : computeTriggerRate(negatives),
    pass: rows.some(({ pass }) => pass === null) ? null : rows.every(({ pass }) => pass),
  };
}

function scoreCases(results: QueryResult[]): Map<string, CaseScore> {
  const groups = groupByCase(results.filter(({ runs }) => runs > 0));
  return new Map(groups.map((rows) => [getCaseId(rows[0]), scoreCase(rows)]));
}

/** Returns the mean trigger rate of the positives and of the negatives. Each case has the same weight. */
export function computeTriggerRates(results: QueryResult[]): Record<RateName, number | null> {
  const scores = [...scoreCases(results).values()];
  return {
    recall: computeMean(listRates(scores, 'recall')) ?? null,
    falseTriggerRate: computeMean(listRates(scores, 'falseTriggerRate')) ?? null,
  };
}

function measureChanges(beforeScores: Map<string, CaseScore>, afterResults: QueryResult[]) {
  const pairs = [...scoreCases(afterResults)].flatMap(([caseId, after]) => {
    const before = beforeScores.get(caseId);
    return before ? { caseId, before, after } : [];
  });
  const createStratum = (name: RateName, sign = 1): Stratum =>
    new Map(
      pairs.flatMap(({ caseId, before: { [name]: beforeRate }, after: { [name]: afterRate } }) =>
        beforeRate === undefined || afterRate === undefined ? [] : [[caseId, sign * (afterRate - beforeRate)]],
      ),
    );
  const listReversals = (pass: boolean) =>
    pairs
      .filter(({ before, after }) => before.pass === !pass && after.pass === pass)
      .map(({ after }) => after.evalCase);
  const afterScores = pairs.map(({ after }) => after);
  const computeAfterRate = (name: RateName) => computeMean(listRates(afterScores, name)) ?? 0;
  return {
    overall: testMeanDifference([createStratum('recall'), createStratum('falseTriggerRate', -1)]),
    isIndiscriminate: computeAfterRate('falseTriggerRate') >= computeAfterRate('recall'),
    details: {
      recall_difference: testMeanDifference([createStratum('recall')])?.difference ?? null,
      false_trigger_difference: testMeanDifference([createStratum('falseTriggerRate')])?.difference ?? null,
      paired_queries: pairs.length,
      gained: listReversals(true),
      lost: listReversals(false),
    },
  };
}

type Changes = ReturnType<typeof measureChanges>;

/** Returns why a positive difference cannot count as `better`. */
function findObjection({ details, isIndiscriminate }: Changes): PairedTest['inconclusive_reason'] {
  const { recall_difference: recall, false_trigger_difference: falseTriggers } = details;
  const isSignificant = ({ estimate, p_value }: Difference, sign: number) => estimate * sign > 0 && p_value < ALPHA;
  if (!recall) return 'no-positives';
  if (!falseTriggers) return 'no-negatives';
  if (isSignificant(recall, -1)) return 'lower-recall';
  return isSignificant(falseTriggers, 1) || isIndiscriminate ? 'more-false-triggers' : undefined;
}

function estimateMoreQueries(
  { difference: { estimate }, variance }: MeanDifference,
  queryCount: number,
  testCount: number,
): PairedTest['more_queries'] {
  const zSum = normal.inv(1 - ALPHA / (2 * testCount), 0, 1) + normal.inv(TARGET_POWER, 0, 1);
  const largestTarget = Math.max(Math.abs(estimate), ...TARGET_DIFFERENCES);
  return [largestTarget, ...TARGET_DIFFERENCES]
    .map((difference) => {
      // A difference that comes from positives that reverse has this variance, even if the runs have no noise.
      const queryVariance = Math.max(variance * queryCount, difference * (1 - 2 * difference));
      const missingCount = queryVariance * (zSum / difference) ** 2 - queryCount;
      return { count: Math.ceil(missingCount / 10) * 10, difference };
    })
    .find(({ count }) => count > 0);
}

function decideVerdict(changes: Changes, pValue: number, testCount: number): PairedTest {
  const { overall, details } = changes;
  if (!overall) return { difference: null, verdict: 'inconclusive', ...details };
  const difference = { ...overall.difference, p_value: pValue };
  if (pValue < ALPHA && difference.estimate < 0) return { difference, verdict: 'worse', ...details };
  const objection = findObjection(changes);
  if (pValue < ALPHA && !objection) return { difference, verdict: 'better', ...details };
  if (pValue < ALPHA || objection?.startsWith('no-'))
    return { difference, verdict: 'inconclusive', inconclusive_reason: objection, ...details };
  const more_queries = estimateMoreQueries(overall, details.paired_queries, testCount);
  return { difference, verdict: 'inconclusive', inconclusive_reason: 'too-few-queries', ...details, more_queries };
}

/** Tests each of `alternatives` against `reference` on the cases that both have runs for, with Holm's correction. */
export function computePairedTests(reference: QueryResult[], alternatives: QueryResult[][]): PairedTest[] {
  const referenceScores = scoreCases(reference);
  const allChanges = alternatives.map((results) => measureChanges(referenceScores, results));
  const pValues = adjustPValues(allChanges.map(({ overall }) => overall?.difference.p_value ?? 1));
  return allChanges.map((changes, index) => decideVerdict(changes, pValues[index] ?? 1, alternatives.length));
}

/** Tests whether `after` is better or worse than `before`. */
export function computePairedTest(before: QueryResult[], after: QueryResult[]): PairedTest {
  return computePairedTests(before, [after])[0] as PairedTest;
}

/** Tests each model after the first against the first. */
export function computeModelTests([first, ...others]: EvalResult[]): PairedTest[] {
  return computePairedTests(
    first?.results ?? [],
    others.map(({ results }) => results),
  );
}
