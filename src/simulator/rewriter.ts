import { extractStems } from '../util/text/words.ts';
import { readSection, readSectionRows } from './prompt-sections.ts';
import { extractStatements } from './statements.ts';

interface TrainingRow {
  query: string;
  skill?: string;
  should_trigger: boolean;
}

const TOPIC_PREFIXES = ['Use for', 'Use when the request is about', 'Reach for it for'];

/** Greedily selects up to `maxCount` statements that cover the most stems of `rows`, and keeps their original order. */
function selectStatements(statements: string[], rows: TrainingRow[], maxCount: number): string[] {
  let uncoveredStems = extractStems(rows.map(({ query }) => query).join(' '));
  const countNewStems = (statement: string) => extractStems(statement).intersection(uncoveredStems).size;
  const distinctStatements = new Set(statements);
  const selected = new Set<string>();
  while (selected.size < Math.min(maxCount, distinctStatements.size)) {
    const [best = ''] = [...distinctStatements.difference(selected)].sort(
      (a, b) => countNewStems(b) - countNewStems(a),
    );
    selected.add(best);
    uncoveredStems = uncoveredStems.difference(extractStems(best));
  }
  return [...distinctStatements].filter((statement) => selected.has(statement));
}

function joinStatements(statements: string[]): string {
  return statements.map((text) => text.replace(/^[A-Z](?=[a-z ])/, (initial) => initial.toLowerCase())).join('; ');
}

function readTrainingRows(prompt: string): TrainingRow[] {
  return ['failed', 'passed'].flatMap((tagName) => readSectionRows<TrainingRow>(prompt, tagName));
}

/** Builds descriptions from the statements of the skill in `skillText` that best match `rows`. */
function buildDescriptions(prompt: string, skillText: string, rows: TrainingRow[]): string[] {
  const positiveRows = rows.filter((row) => row.should_trigger);
  const negativeRows = rows.filter((row) => !row.should_trigger);
  const { inScope, outOfScope } = extractStatements(readSection(skillText, 'skill'));
  const [summary = readSection(skillText, 'description'), ...details] = inScope;
  const previousAttemptCount = readSectionRows(prompt, 'attempts').length;
  const descriptionCount = Number(/^Write (\d+) description/m.exec(prompt)?.[1] ?? 1);
  return Array.from({ length: descriptionCount }, (_, index) => {
    // The number of statements depends on the attempt, so that successive candidates differ.
    const attemptIndex = previousAttemptCount + index;
    const topics = joinStatements(selectStatements(details, positiveRows, 1 + (attemptIndex % 6)));
    const exclusions = joinStatements(selectStatements(outOfScope, negativeRows, 1 + Math.floor(attemptIndex / 3)));
    const prefix = TOPIC_PREFIXES[index % TOPIC_PREFIXES.length];
    return [`${summary}.`, topics && `${prefix} ${topics}.`, exclusions && `Not for ${exclusions}.`]
      .filter(Boolean)
      .join(' ');
  });
}

export function simulateRewrite(prompt: string): { descriptions: string[] } {
  return { descriptions: buildDescriptions(prompt, prompt, readTrainingRows(prompt)) };
}

/** Rewrites each skill of a group, with the positives of the other skills as its negatives. */
export function simulateGroupRewrite(prompt: string) {
  const rows = readTrainingRows(prompt);
  const entriesBySkill = (prompt.match(/^<group_member>\n.*?^<\/group_member>/gms) ?? []).map((skillText) => {
    const skill = readSection(skillText, 'name');
    const skillRows = rows
      .filter((row) => row.skill === skill || row.should_trigger)
      .map((row) => ({ ...row, should_trigger: row.should_trigger && row.skill === skill }));
    return buildDescriptions(prompt, skillText, skillRows).map((description) => ({ skill, description }));
  });
  return { description_sets: entriesBySkill[0]?.map((_, index) => entriesBySkill.map((entries) => entries[index])) };
}
