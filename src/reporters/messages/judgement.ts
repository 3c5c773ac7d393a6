import { groupByCase } from '../../formats/eval-case.ts';
import type { QueryResult } from '../../formats/evaluation.ts';
import { getPredictedSkill } from '../../statistics/confusion-matrix.ts';
import { findMostFrequent } from '../../util/collections.ts';
import { formatCount } from '../../util/text/format.ts';

type FailureKind = 'missing-triggers' | 'false-triggers' | 'confusion';

export interface Judgement {
  /** `errors` if any query has no verdict, and otherwise the most frequent kind of failure. */
  kind: FailureKind | 'errors' | 'all-passed';
  /** Plain sentences that name the main problem and count each kind of failure. */
  judgement: string;
}

interface FailedCase {
  kind: FailureKind;
  skill: string;
  predictedSkill: string | null;
}

const FAILURE_TEXTS: Record<FailureKind, { name: string; predicate: string }> = {
  'missing-triggers': { name: 'missing triggers', predicate: 'triggered no skill' },
  'false-triggers': { name: 'false triggers', predicate: 'triggered a skill that should not trigger' },
  confusion: { name: 'confusion between skills', predicate: 'triggered another skill instead' },
};

function classifyCase(rows: QueryResult[]): FailedCase | undefined {
  const failures = rows.filter(({ pass }) => pass === false);
  const row = failures.find(({ should_trigger }) => should_trigger) ?? failures[0];
  if (!row) return undefined;
  const { skill } = row;
  if (!row.should_trigger) return { kind: 'false-triggers', skill, predictedSkill: null };
  const predictedSkill = getPredictedSkill(row);
  return predictedSkill === null || predictedSkill === skill
    ? { kind: 'missing-triggers', skill, predictedSkill: null }
    : { kind: 'confusion', skill, predictedSkill };
}

/** Names the skills that are most often involved in `cases`, which have one kind. With one skill, only others are named. */
function findMainClause(cases: FailedCase[], isCollection: boolean): { text: string; count: number } | undefined {
  const clauses = cases.map(({ kind, skill, predictedSkill }) => {
    if (kind === 'confusion') return `${predictedSkill} triggered instead of ${skill}`;
    if (!isCollection || !skill) return '';
    return `${skill} ${kind === 'false-triggers' ? 'triggered falsely' : 'did not trigger'}`;
  });
  const mainClause = findMostFrequent(clauses);
  const count = clauses.filter((clause) => clause === mainClause).length;
  if (!mainClause || (count === 1 && cases.length > 1)) return undefined;
  return { text: `${formatCount(count, 'query')}, ${mainClause}`, count };
}

/** Counts queries, not labels, so that the figures agree with the query table. */
export function judgeResults(results: QueryResult[], subject = 'problem'): Judgement {
  const cases = groupByCase(results);
  const isCollection = new Set(results.map(({ skill }) => skill)).size > 1;
  const failedCases = cases.flatMap((rows) => classifyCase(rows) ?? []);
  const groups = [...Map.groupBy(failedCases, ({ kind }) => kind)].sort(([, a], [, b]) => b.length - a.length);
  const counts = groups
    .map(([kind, group]) => `${formatCount(group.length, 'query')} ${FAILURE_TEXTS[kind].predicate}`)
    .join('; ');
  const undecidedCount = cases.filter((rows) => rows.some(({ pass }) => pass === null) && !classifyCase(rows)).length;
  if (undecidedCount > 0)
    return {
      kind: 'errors',
      judgement: `The measurement is incomplete: an error or a limit left ${formatCount(undecidedCount, 'query')} without a verdict.${counts && ` Of the others, ${counts}.`}`,
    };
  const [kind, mainCases = []] = groups[0] ?? [];
  if (!kind) return { kind: 'all-passed', judgement: 'There are no missing triggers and no false triggers.' };
  const clause = findMainClause(mainCases, isCollection);
  const evidence =
    clause?.count === failedCases.length ? `in ${clause.text}.` : `${counts}.${clause ? ` In ${clause.text}.` : ''}`;
  return {
    kind,
    judgement: `The ${groups.length > 1 ? 'main ' : ''}${subject} is ${FAILURE_TEXTS[kind].name}: ${evidence}`,
  };
}
