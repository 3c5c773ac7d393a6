import { formatCount } from '../util/text/format.ts';
import { createLocatedError, formatLocation, formatShortList, formatValue } from './messages.ts';
import type { EvalQuery } from './query.ts';
import type { EvalRow } from './read-rows.ts';
import type { SkillIndex } from './skill-names.ts';

export interface SkillNameNotes {
  misspellingNote?: string;
  impliedNegativeNote?: string;
  skippedRowNote?: string;
}

/** Maps each name to the first row that contains it. */
function indexFirstRows(rows: EvalRow[], getNames: (row: EvalRow) => string[]): Map<string, EvalRow> {
  const firstRowByName = new Map<string, EvalRow>();
  for (const row of rows) for (const name of getNames(row)) firstRowByName.getOrInsert(name, row);
  return firstRowByName;
}

function formatNames(rowsByName: Map<string, EvalRow>): string {
  return formatShortList(rowsByName.keys().map(formatValue));
}

/** The labels of one row are adjacent, and there can be a million, so only the first of each row is formatted. */
function getLabeledLocations(queries: EvalQuery[]): Set<string> {
  const isFirstOfRow = ({ file, position }: EvalQuery, index: number) =>
    position !== queries[index - 1]?.position || file !== queries[index - 1]?.file;
  return new Set(queries.filter(isFirstOfRow).map(formatLocation));
}

/**
 * A name that is not under test is either another skill or a misspelling, which would invert or drop positive labels.
 * Throws if a skill has no positive label as a result. Otherwise returns notes about the names.
 */
export function validateSkillNames(rows: EvalRow[], queries: EvalQuery[], skillIndex: SkillIndex): SkillNameNotes {
  const isUnknownName = (name: string | undefined) => name !== undefined && !skillIndex.hasSkill(name);
  const labeledLocations = getLabeledLocations(queries);
  const otherSkillRows = rows.filter((row) => row.expectedSkills?.some(isUnknownName));
  const skippedRows = rows.filter((row) => isUnknownName(row.skillName) && !labeledLocations.has(formatLocation(row)));
  const rowsByExpectedName = indexFirstRows(otherSkillRows, (row) => row.expectedSkills?.filter(isUnknownName) ?? []);
  const rowsBySkippedName = indexFirstRows(skippedRows, (row) => [row.skillName ?? '']);
  const skillsWithPositives = new Set(queries.filter((query) => query.should_trigger).map((query) => query.skill));

  for (const [name, row] of rowsByExpectedName)
    if (
      !skillIndex.hasCompetitor(name) &&
      name.split(/\s+/).filter(skillIndex.hasSkill).length + Number(/ (and|then) /.test(name)) > 1
    )
      throw createLocatedError(
        row,
        `${formatValue(name)} names several skills. List them under expected_skill if one is sufficient, or under required_skills.`,
      );

  const misspellings = [...rowsByExpectedName, ...rowsBySkippedName].flatMap(([name, row]) => {
    const similarName = !skillIndex.hasCompetitor(name) && skillIndex.findSimilarName(name);
    if (!similarName) return [];
    if (skillsWithPositives.has(similarName)) return `${formatValue(name)} for ${similarName} (${formatLocation(row)})`;
    throw createLocatedError(
      row,
      `${formatValue(name)} is not a skill under test, and no query expects ${similarName}. Did you mean ${similarName}?`,
    );
  });

  const notes: SkillNameNotes = {};
  if (misspellings.length > 0)
    notes.misspellingNote = `Possible misspelling, treated as another skill: ${formatShortList(misspellings, '; ')}.`;
  const negativeRows = otherSkillRows.filter(
    (row) => row.expectedSkills?.every(isUnknownName) && labeledLocations.has(formatLocation(row)),
  );
  const firstImpliedNegative = negativeRows.find((row) => row.shouldTrigger !== false);
  if (firstImpliedNegative) {
    const expectedNames = formatNames(indexFirstRows(negativeRows, (row) => row.expectedSkills ?? []));
    if (skillsWithPositives.size === 0)
      throw createLocatedError(
        firstImpliedNegative,
        `no query expects ${formatShortList(skillIndex.listedNames)}, so every label would be negative. The eval set expects ${expectedNames}. Correct the name, or choose another eval set.`,
      );
    notes.impliedNegativeNote = `Labeled ${formatCount(negativeRows.length, 'query')} as negative, because the expected skill is not under test (${expectedNames}).`;
  }
  if (skippedRows.length > 0)
    notes.skippedRowNote = `Skipped ${formatCount(skippedRows.length, 'query')} for skills that are not under test (${formatNames(rowsBySkippedName)}).`;
  return notes;
}
