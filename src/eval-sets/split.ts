import seedrandom from 'seedrandom';
import { getCaseId } from '../formats/eval-case.ts';
import { compareText } from '../util/collections.ts';
import { UserError } from '../util/errors.ts';
import { createLocatedError, formatValue } from './messages.ts';
import type { EvalQuery } from './query.ts';

export interface Split {
  train: EvalQuery[];
  test: EvalQuery[];
}

type Subset = keyof Split;

/** The rank depends only on `seed` and the query text. Changing either input would change every held-out set. */
function shuffleTexts(texts: string[], seed: number): string[] {
  return texts
    .map((text) => ({ text, rank: seedrandom(`${seed}\n${text}`)() }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ text }) => text);
}

const listTexts = (queries: EvalQuery[]) => [...new Set(queries.map(({ query }) => query))];

/** Adds the unassigned `texts` of one class to `subsetByText`. */
function assignSubsets(texts: string[], subsetByText: Map<string, Subset>, holdout: number, seed: number): void {
  const {
    train = [],
    test = [],
    unassigned = [],
  } = Object.groupBy(texts, (text) => subsetByText.get(text) ?? 'unassigned');
  const targetTestCount =
    holdout === 0 ? 0 : Math.min(texts.length - 1, Math.max(1, Math.round(texts.length * holdout)));
  const reservedTrainCount = train.length > 0 ? 0 : 1;
  const addedTestCount = Math.max(0, Math.min(targetTestCount - test.length, unassigned.length - reservedTrainCount));
  for (const [index, text] of shuffleTexts(unassigned, seed).entries())
    subsetByText.set(text, index < addedTestCount ? 'test' : 'train');
}

function readExplicitSubsets(queries: EvalQuery[]): Map<string, Subset> {
  const subsetByText = new Map<string, Subset>();
  for (const row of queries)
    if (row.split && subsetByText.getOrInsert(row.query, row.split) !== row.split)
      throw createLocatedError(
        row,
        `another row has the query ${formatValue(row.query)} and the other split. Give both the same split.`,
      );
  return subsetByText;
}

function splitClass(queries: EvalQuery[], subsetByText: Map<string, Subset>): Split {
  const sorted = queries.toSorted((a, b) => compareText(a.query, b.query) || compareText(getCaseId(a), getCaseId(b)));
  const { train = [], test = [] } = Object.groupBy(sorted, ({ query }) => subsetByText.get(query) as Subset);
  return { train, test };
}

/**
 * Holds out the fraction `holdout` of each class. The `split` of a row takes precedence. The result is independent of
 * the order of `queries`. Cases with equal query text are in the same subset, so that the rewriter sees no held-out text.
 */
export function splitQueries(queries: EvalQuery[], holdout: number, seed: number): Split {
  const fileList = [...new Set(queries.map(({ file }) => file))].join(', ');
  const hasTestSet = holdout > 0 || queries.some(({ split }) => split === 'test');
  const positives = queries.filter((query) => query.should_trigger);
  const negatives = queries.filter((query) => !query.should_trigger);
  const minClassSize = hasTestSet ? 2 : 1;
  const [positiveTexts, negativeTexts] = [listTexts(positives), listTexts(negatives)];
  if (Math.min(positiveTexts.length, negativeTexts.length) < minClassSize)
    throw new UserError(
      `${fileList}: ${positiveTexts.length} should trigger and ${negativeTexts.length} should not${listTexts(queries).length < queries.length ? ', counting equal query text once' : ''}. Optimization requires at least ${minClassSize} of each` +
        `${hasTestSet ? ', so that some can be held out' : ''}. Add queries: 8 and 5 are the recommended minimum.`,
    );

  const subsetByText = readExplicitSubsets(queries);
  // If the larger class came first, it could assign all texts of the smaller one to one subset.
  for (const texts of [positiveTexts, negativeTexts].sort((a, b) => a.length - b.length))
    assignSubsets(texts, subsetByText, holdout, seed);
  const positiveSplit = splitClass(positives, subsetByText);
  const negativeSplit = splitClass(negatives, subsetByText);
  const requiredSubsets: Subset[] = hasTestSet ? ['train', 'test'] : ['train'];
  for (const subset of requiredSubsets) {
    const hasPositives = positiveSplit[subset].length > 0;
    if (!hasPositives || negativeSplit[subset].length === 0)
      throw new UserError(
        `${fileList}: with these "split" values, the ${subset} set has no query that ${hasPositives ? 'should not' : 'should'} trigger. Assign at least one to it.`,
      );
  }
  return {
    train: [...positiveSplit.train, ...negativeSplit.train],
    test: [...positiveSplit.test, ...negativeSplit.test],
  };
}

/** Like `splitQueries` for several skills: holds out the fraction `holdout` of each class of each skill. */
export function splitQueriesBySkill(queries: EvalQuery[], holdout: number, seed: number): Split {
  const subsetByText = readExplicitSubsets(queries);
  const { explicit = [], implied = [] } = Object.groupBy(queries, (query) =>
    query.expected_other_skills?.length ? 'implied' : 'explicit',
  );
  // Positives come first, because one skill's positive is often another's negative.
  const classes = [...Map.groupBy(explicit, (query) => `${query.should_trigger ? 0 : 1} ${query.skill}`)]
    .sort(([a], [b]) => compareText(a, b))
    .map(([, labels]) => labels);
  for (const labels of [...classes, implied]) assignSubsets(listTexts(labels), subsetByText, holdout, seed);
  return splitClass(queries, subsetByText);
}
