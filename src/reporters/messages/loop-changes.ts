import { getLabelKey, groupByCase } from '../../formats/eval-case.ts';
import type { QueryResult } from '../../formats/evaluation.ts';
import type { BeforeAndAfter, LoopResult } from '../../formats/loop.ts';
import { computeConfusionMatrix } from '../../statistics/confusion-matrix.ts';
import { computePairedTest } from '../../statistics/paired-test.ts';
import { compareText } from '../../util/collections.ts';
import { formatSkillName } from './evaluation.ts';
import { listChangedSkills } from './loop.ts';
import { formatDifference, formatVerdict } from './paired-test.ts';

export const MATRIX_CHANGE_HEADERS = ['Expected', 'Triggered', 'Before', 'After'];

/** The latest result of each label with the original and with the best descriptions. Undefined if they are equal. */
export function getComparedResults(result: LoopResult): Record<'before' | 'after', QueryResult[]> | undefined {
  if (listChangedSkills(result).length === 0) return undefined;
  const listResults = (iteration: number, side: 'original' | 'best') => {
    const entry = result.history[iteration - 1];
    const { confirmation, final_set } = result;
    const rows = [entry?.train_results, entry?.test_results, confirmation?.[side].results, final_set?.[side].results];
    return [
      ...new Map(rows.flatMap((measurement) => measurement ?? []).map((row) => [getLabelKey(row), row])).values(),
    ];
  };
  return { before: listResults(1, 'original'), after: listResults(result.best_iteration, 'best') };
}

/** Lists the labels that pass with the original descriptions and fail with the best ones. */
export function listBrokenQueries(result: LoopResult): (QueryResult & { evidence: string })[] {
  const { before = [], after = [] } = getComparedResults(result) ?? {};
  const passesByLabel = new Map(before.filter(({ pass }) => pass).map((row) => [getLabelKey(row), row]));
  return after.flatMap((row) => {
    const previous = passesByLabel.get(getLabelKey(row));
    if (!previous || row.pass !== false) return [];
    const expectation = `Should ${row.should_trigger ? '' : 'not '}trigger ${formatSkillName(row.skill)}`;
    const evidence = `${expectation}. It triggered in ${previous.triggers} of ${previous.runs} runs before, and in ${row.triggers} of ${row.runs} after.`;
    return { ...row, evidence };
  });
}

/** A negative applies to one skill and lets any other trigger, so each skill's negatives have their own cells. */
function listMatrixCells(results: QueryResult[]): { names: [expected: string, triggered: string]; count: number }[] {
  const positiveCells = computeConfusionMatrix(results).filter(({ expected }) => expected !== null);
  const negatives = groupByCase(results).filter((rows) => rows.every((row) => !row.should_trigger));
  return [
    ...positiveCells.map(({ expected, taken_by, queries }) => ({
      names: [expected ?? '', taken_by ?? 'no skill'] as [string, string],
      count: queries,
    })),
    ...negatives.flat().map(({ skill, pass }) => ({
      names: [`not ${skill}`, pass ? 'another or none' : skill] as [string, string],
      count: 1,
    })),
  ];
}

/** Returns a row of `MATRIX_CHANGE_HEADERS` for each cell of either confusion matrix. Empty for one skill. */
export function buildMatrixChangeRows(result: LoopResult): string[][] {
  const compared = result.skills && getComparedResults(result);
  if (!compared) return [];
  const rows = new Map<string, { names: string[]; before: number; after: number }>();
  for (const side of ['before', 'after'] as const)
    for (const { names, count } of listMatrixCells(compared[side]))
      rows.getOrInsert(names.join('\n'), { names, before: 0, after: 0 })[side] += count;
  const isNegative = (key: string) => Number(key.startsWith('not '));
  return [...rows]
    .sort(([a], [b]) => isNegative(a) - isNegative(b) || compareText(a, b))
    .map(([, { names, before, after }]) => [...names, String(before), String(after)]);
}

/** Only the final set gets a verdict, because the other queries were used to select the descriptions. */
export function formatScoreDifference(result: LoopResult, scores: BeforeAndAfter): string | undefined {
  if (listChangedSkills(result).length === 0) return undefined;
  const test = computePairedTest(scores.original.results, scores.best.results);
  const difference = `Difference in points (95%): ${formatDifference(test.difference)}`;
  return scores === result.final_set ? `${difference}, ${formatVerdict(test)}.` : `${difference}.`;
}

/** Lists the candidates that did not become the best, each with the rule that excluded it. */
export function listDroppedCandidates({ history }: LoopResult) {
  return history.flatMap(({ iteration, candidates }) =>
    candidates.flatMap(({ fate, reason }, index) =>
      fate === 'kept' ? [] : { name: `${iteration}.${index + 1}`, fate, reason },
    ),
  );
}
