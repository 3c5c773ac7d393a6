import type { Merge } from '../../formats/curate.ts';
import type { EvalResult } from '../../formats/evaluation.ts';
import { compareText } from '../../util/collections.ts';
import { formatCount, formatPercent } from '../../util/text/format.ts';
import { computeJaccardSimilarity, extractStems } from '../../util/text/words.ts';

export interface MergeCandidate {
  name: string;
  description: string;
  isAutoAuthored: boolean;
  useCount: number;
  /** False for a plugin's skill, which can be the target of a merge but not its source. */
  isEditable: boolean;
}

/** Of the `queryCount` queries that expect one skill, `confusedCount` triggered one competitor. */
interface Confusion {
  confusedCount: number;
  queryCount: number;
}

interface AnalyzedCandidate extends MergeCandidate {
  stems: Set<string>;
  confusionByCompetitor: Map<string, Confusion>;
}

const MIN_CONFUSED_QUERIES = 2;
const MIN_CONFUSED_RATIO = 0.2;
const MIN_DESCRIPTION_SIMILARITY = 0.5;

/** For each competitor, uses the first of `results` that listed it together with the skill's current description. */
function computeConfusion({ name, description }: MergeCandidate, results: EvalResult[]): Map<string, Confusion> {
  const confusionByCompetitor = new Map<string, Confusion>();
  for (const { skills, matrix, stamp } of results) {
    if (!skills.some((skill) => skill.name === name && skill.description === description)) continue;
    const cells = matrix.filter(({ expected }) => expected === name);
    const queryCount = cells.reduce((sum, { queries }) => sum + queries, 0);
    if (queryCount === 0) continue;
    for (const competitor of [...skills.map((skill) => skill.name), ...stamp.competitors]) {
      const confusedCount = cells.find(({ taken_by }) => taken_by === competitor)?.queries ?? 0;
      confusionByCompetitor.getOrInsert(competitor, { confusedCount, queryCount });
    }
  }
  return confusionByCompetitor;
}

function describeConfusion(skill: AnalyzedCandidate, competitor: AnalyzedCandidate): string[] {
  const { confusedCount = 0, queryCount = 0 } = skill.confusionByCompetitor.get(competitor.name) ?? {};
  if (confusedCount < MIN_CONFUSED_QUERIES || confusedCount / queryCount < MIN_CONFUSED_RATIO) return [];
  return [`${competitor.name} triggered on ${confusedCount} of ${formatCount(queryCount, 'query')} for ${skill.name}`];
}

/** Descriptions are compared only for a pair that has not been measured together. */
function findOverlap(a: AnalyzedCandidate, b: AnalyzedCandidate): Pick<Merge, 'basis' | 'reason'> | undefined {
  if (a.confusionByCompetitor.has(b.name) || b.confusionByCompetitor.has(a.name)) {
    const reason = [...describeConfusion(a, b), ...describeConfusion(b, a)].join(', and ');
    return reason ? { basis: 'measured', reason } : undefined;
  }
  const similarity = computeJaccardSimilarity(a.stems, b.stems);
  if (similarity < MIN_DESCRIPTION_SIMILARITY) return undefined;
  return { basis: 'wording', reason: `their descriptions share ${formatPercent(similarity)} of their words` };
}

/** Sorts the preferred merge targets first: plugin skills, then manually written skills, then the most used. */
function compareTargets(a: MergeCandidate, b: MergeCandidate): number {
  return (
    Number(a.isEditable) - Number(b.isEditable) ||
    Number(a.isAutoAuthored) - Number(b.isAutoAuthored) ||
    b.useCount - a.useCount
  );
}

/** Each skill is the source of at most one merge, so ten similar skills produce nine proposals instead of forty-five. */
export function proposeMerges(skills: MergeCandidate[], results: EvalResult[]): Merge[] {
  const candidates = skills.toSorted(compareTargets).map((skill) => ({
    ...skill,
    stems: extractStems(skill.description),
    confusionByCompetitor: computeConfusion(skill, results),
  }));
  const merges = candidates.flatMap((source, index) => {
    const possibleMerges = (source.isEditable ? candidates.slice(0, index) : []).flatMap((target) => {
      const overlap = target.name !== source.name && findOverlap(target, source);
      return overlap ? { keep: target.name, fold: source.name, ...overlap } : [];
    });
    return possibleMerges.find(({ basis }) => basis === 'measured') ?? possibleMerges.slice(0, 1);
  });
  return merges.sort((a, b) => compareText(a.basis, b.basis));
}
