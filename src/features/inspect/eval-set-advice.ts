import { MAX_MEGABYTES } from '../../eval-sets/limits.ts';
import { formatValue } from '../../eval-sets/messages.ts';
import type { EvalQuery } from '../../eval-sets/query.ts';
import { type EvalSetSource, readLabels } from '../../eval-sets/read-eval-sets.ts';
import { indexSkills } from '../../eval-sets/skill-names.ts';
import { groupByCase } from '../../formats/eval-case.ts';
import type { InspectFinding } from '../../formats/inspect.ts';
import { createAdvice, locateKey, parseErrorLocation } from '../../skills/findings.ts';
import type { Skill } from '../../skills/skill.ts';
import { readText } from '../../util/files.ts';
import { formatCount, getLineNumber } from '../../util/text/format.ts';
import { quoteShellArgument } from '../../util/text/shell-quote.ts';
import { findNearDuplicates } from '../../util/text/words.ts';
import { isModelInvocable } from './collection-advice.ts';

/** The minimum with which `run-loop` can create a held-out set. */
const MIN_POSITIVE_COUNT = 8;
const MIN_NEGATIVE_COUNT = 5;
const MAX_REPORTED_PAIRS = 10;
const QUERY_PREFIX_LENGTH = 60;

/** `queries` are all labels of one skill. */
function checkLabelCounts(queries: EvalQuery[]): InspectFinding[] {
  const { file, skill } = queries[0] as EvalQuery;
  const positiveCount = groupByCase(queries.filter((query) => query.should_trigger)).length;
  const negativeCount = groupByCase(queries.filter((query) => !query.should_trigger)).length;
  if (positiveCount === 0 || negativeCount === 0) {
    const message =
      positiveCount === 0
        ? `No query should trigger ${skill}, so a skill that never triggers would pass. Add some that should.`
        : `Every query should trigger ${skill}, so a skill that always triggers would pass. Add similar queries that should not.`;
    return [createAdvice('one-class', { file, skill }, message)];
  }
  if (positiveCount >= MIN_POSITIVE_COUNT && negativeCount >= MIN_NEGATIVE_COUNT) return [];
  const message = `With ${formatCount(positiveCount, 'query')} that should trigger ${skill} and ${negativeCount} that should not, a score is imprecise. Write at least ${MIN_POSITIVE_COUNT} and ${MIN_NEGATIVE_COUNT}.`;
  return [createAdvice('too-few', { file, skill }, message)];
}

/** Most formats have row numbers instead of line numbers, so it searches `fileText` for the query. */
function findQueryLine(fileText: string, { query, position }: EvalQuery): number {
  const line = /^line (\d+)/.exec(position)?.[1];
  if (line) return Number(line);
  const searchTexts = [JSON.stringify(query), `${query}\n`, query.slice(0, QUERY_PREFIX_LENGTH)];
  const offset = searchTexts.map((text) => fileText.lastIndexOf(text)).find((index) => index >= 0);
  return getLineNumber(fileText, offset ?? 0);
}

/** Compares only queries with the same labels and context, because a negative query is supposed to resemble a positive one. */
function checkNearDuplicates(file: string, queries: EvalQuery[]): InspectFinding[] {
  const casesByLabels = Map.groupBy(groupByCase(queries), (labels) =>
    JSON.stringify([
      labels.flatMap((label) => (label.should_trigger ? label.skill : [])),
      labels[0].prior_messages,
      labels[0].files,
    ]),
  );
  const pairs = [...casesByLabels.values()].flatMap((cases) =>
    findNearDuplicates(
      cases.map(([firstLabel]) => firstLabel as EvalQuery),
      ({ query }) => query,
    ),
  );
  const fileText = pairs.length > 0 ? readText(file, MAX_MEGABYTES) : '';
  return pairs.slice(0, MAX_REPORTED_PAIRS).map(([duplicate, original], index) => {
    const omittedCount = index === MAX_REPORTED_PAIRS - 1 ? pairs.length - MAX_REPORTED_PAIRS : 0;
    const message = `${formatValue(duplicate.query)} is a near-duplicate of ${formatValue(original.query)} (${original.position}), so one case counts twice. Reword or remove one.`;
    const suffix = omittedCount > 0 ? ` The file has ${formatCount(omittedCount, 'more near-duplicate')}.` : '';
    return createAdvice('near-duplicates', { file, line: findQueryLine(fileText, duplicate) }, message + suffix);
  });
}

/** An eval set that cannot be read has its own finding, so its skills are not reported. */
function checkCoverage(skills: Skill[], queries: EvalQuery[], invalidSources: EvalSetSource[], pattern?: string) {
  const coveredNames = new Set([
    ...queries.flatMap(({ skill, expected_other_skills }) => (expected_other_skills ? [] : skill)),
    ...invalidSources.map(({ owner }) => owner),
  ]);
  const remedy = pattern ? `Pass --eval-set ${quoteShellArgument(pattern)}.` : 'Generate some with suggest.';
  return skills
    .filter((skill) => isModelInvocable(skill) && !coveredNames.has(skill.listedName))
    .map((skill) =>
      createAdvice('no-queries', locateKey(skill, 'name'), `No query was found for this skill. ${remedy}`),
    );
}

interface EvalSetCheck {
  sources: EvalSetSource[];
  /** Whether `sources` come from `--eval-set`. An invalid file is then an error. */
  isExplicit: boolean;
  /** The skills that are expected to have queries. */
  ownSkills: Skill[];
  /** The `--eval-set` pattern of eval sets that discovery does not find. */
  pattern?: string;
}

export function checkEvalSets(
  skills: Skill[],
  { sources, isExplicit, ownSkills, pattern }: EvalSetCheck,
): InspectFinding[] {
  const invalidSources: EvalSetSource[] = [];
  const findings: InspectFinding[] = [];
  const skillIndex = indexSkills(skills);
  const allQueries = [...Map.groupBy(sources, ({ file }) => file)].flatMap(([file, fileSources]) => {
    try {
      const { queries, rowNotes } = readLabels(fileSources, skillIndex);
      for (const note of rowNotes) findings.push(createAdvice('eval-set', { file }, note.replaceAll(`${file}, `, '')));
      findings.push(...checkNearDuplicates(file, queries));
      return queries;
    } catch (error) {
      if (isExplicit) throw error;
      invalidSources.push(...fileSources);
      findings.push(createAdvice('eval-set', ...parseErrorLocation(error, file)));
      return [];
    }
  });
  return [
    ...findings,
    ...checkCoverage(ownSkills, allQueries, invalidSources, pattern),
    ...[...Map.groupBy(allQueries, ({ skill }) => skill).values()].flatMap(checkLabelCounts),
  ];
}
