// A facet is a key that a control shares with the rows of the query grid that it selects.
import { getCaseId } from '../../formats/eval-case.ts';
import type { QueryResult } from '../../formats/evaluation.ts';
import { computeConfusionMatrix } from '../../statistics/confusion-matrix.ts';
import { buildLabeledCases } from './labeled-cases.ts';

/** The facets of each case, by case id. */
export type FacetsByCase = Map<string, Set<string>>;

/** The result has no spaces, so that an attribute can list several facets. */
function formatFacet(...parts: (string | number | null)[]): string {
  return parts.map((part) => encodeURIComponent(String(part ?? '').toWellFormed())).join('/');
}

export function getSkillFacet(skill: string): string {
  return formatFacet('skill', skill);
}

/** A `cell` selects all queries of a cell of the confusion matrix, and a `confusion` only those that failed. */
export function getMatrixFacet(
  kind: 'cell' | 'confusion',
  matrixIndex: number,
  expectedSkill: string | null,
  predictedSkill: string | null,
): string {
  return formatFacet(kind, matrixIndex, expectedSkill, predictedSkill);
}

/** `resultsByMatrix` has the results of each confusion matrix of the page. */
export function buildFacets(resultsByMatrix: QueryResult[][]): FacetsByCase {
  const facetsByCase: FacetsByCase = new Map();
  for (const [matrixIndex, results] of resultsByMatrix.entries()) {
    for (const { primaryRow, rows } of buildLabeledCases(results)) {
      const facets = facetsByCase.getOrInsert(getCaseId(primaryRow), new Set());
      const hasPositive = rows.some(({ should_trigger }) => should_trigger);
      // A positive of one skill is a negative of all others, which are involved only if they fail it.
      for (const { skill, should_trigger, pass } of rows)
        if (skill && (should_trigger || pass === false || !hasPositive)) facets.add(getSkillFacet(skill));
      for (const { expected, taken_by } of computeConfusionMatrix(rows as QueryResult[])) {
        facets.add(getMatrixFacet('cell', matrixIndex, expected, taken_by));
        if (primaryRow.pass === false) facets.add(getMatrixFacet('confusion', matrixIndex, expected, taken_by));
      }
    }
  }
  return facetsByCase;
}
