import type { ConfusionCell, EvalResult } from '../../../formats/evaluation.ts';
import { compareText } from '../../../util/collections.ts';
import { listBundledSkills } from '../../messages/evaluation.ts';
import { getMatrixFacet, getSkillFacet } from '../facets.ts';
import { buildLabeledCases, listExpectedSkills } from '../labeled-cases.ts';
import type { ConfusionCellView, ConfusionMatrixView, Section } from '../views.ts';
import { formatEvaluationName } from './metadata.ts';

/** A larger confusion matrix is too sparse to read, so only its misclassifications are listed. */
const MAX_MATRIX_SKILLS = 20;

export function buildSkillScoresSection(evaluations: EvalResult[]): Section {
  const scores = evaluations.flatMap(({ skills }, modelIndex) => skills.map((skill) => ({ ...skill, modelIndex })));
  const skills = [...Map.groupBy(scores, ({ name }) => name)].map(([name, skillScores]) => ({
    name,
    description: skillScores[0]?.description ?? '',
    facet: getSkillFacet(name),
    summaries: evaluations.map((_, index) => skillScores.find(({ modelIndex }) => modelIndex === index)?.summary),
    isTested: skillScores.some(({ summary }) => summary.total > 0),
    failureCount: skillScores.reduce((sum, { summary }) => sum + summary.failed, 0),
  }));
  const expectedSkills = new Set(
    evaluations.flatMap(({ results }) => results.filter((row) => row.should_trigger).map(({ skill }) => skill)),
  );
  // The queries of a skill may all be in other shards.
  const skillsWithAllQueries = evaluations[0]?.shard ? [] : skills;
  return {
    id: 'skills',
    title: 'Skills',
    subtitle: 'Sorted by number of failures. Ranges are 95% confidence intervals. Select a skill to see its queries.',
    template: 'skill-scores',
    view: {
      modelNames:
        evaluations.length > 1 ? evaluations.map(({ stamp }) => formatEvaluationName(stamp, evaluations)) : undefined,
      skills: skills
        .filter(({ isTested }) => isTested)
        .sort((a, b) => b.failureCount - a.failureCount || compareText(a.name, b.name)),
      untestedSkills: skillsWithAllQueries.filter(({ isTested }) => !isTested).map(({ name }) => name),
      skillsWithoutPositiveQueries: skillsWithAllQueries
        .filter(({ name, isTested }) => isTested && !expectedSkills.has(name))
        .map(({ name }) => name),
    },
  };
}

type MatrixInput = Pick<EvalResult, 'matrix' | 'results'> & { label?: string; bundledSkills?: string[] };

function buildConfusionCells({ matrix, results }: MatrixInput, matrixIndex: number): ConfusionCellView[] {
  // A query without an expected skill is misclassified only if it triggers a skill that its labels exclude.
  const falsePositivesBySkill = Map.groupBy(
    buildLabeledCases(results).filter(
      (labeledCase) => labeledCase.primaryRow.pass === false && listExpectedSkills(labeledCase).length === 0,
    ),
    ({ primaryRow }) => primaryRow.skill,
  );
  const countMisclassified = ({ expected, taken_by, queries }: ConfusionCell) => {
    if (expected !== null) return expected === taken_by ? 0 : queries;
    return taken_by === null ? 0 : (falsePositivesBySkill.get(taken_by)?.length ?? 0);
  };
  return matrix.map((cell) => ({
    expectedSkill: cell.expected,
    predictedSkill: cell.taken_by,
    queryCount: cell.queries,
    misclassifiedCount: countMisclassified(cell),
    facet: getMatrixFacet('cell', matrixIndex, cell.expected, cell.taken_by),
    failureFacet: getMatrixFacet('confusion', matrixIndex, cell.expected, cell.taken_by),
  }));
}

function buildConfusionTable(cells: ConfusionCellView[]): ConfusionMatrixView['table'] {
  const listSkills = (key: 'expectedSkill' | 'predictedSkill') =>
    [...new Set(cells.flatMap((cell) => cell[key] ?? []))].sort(compareText);
  const expectedSkills = listSkills('expectedSkill');
  // The expected skills come first, so that the correct predictions are on the diagonal.
  const skillNames = [...new Set([...expectedSkills, ...listSkills('predictedSkill')])];
  if (skillNames.length > MAX_MATRIX_SKILLS) return undefined;
  const predictedSkills = [...skillNames, null];
  const rows = [...expectedSkills, null].map((expectedSkill) => ({
    expectedSkill,
    cells: predictedSkills.map((predictedSkill) =>
      cells.find((cell) => cell.expectedSkill === expectedSkill && cell.predictedSkill === predictedSkill),
    ),
  }));
  return { predictedSkills, rows: rows.filter((row) => row.cells.some(Boolean)) };
}

export function buildLabeledMatricesSection(matrices: MatrixInput[]): Section {
  const view = matrices.map((evaluation, index) => {
    const cells = buildConfusionCells(evaluation, index);
    return {
      label: evaluation.label,
      bundledSkills: evaluation.bundledSkills ?? [],
      misclassifications: cells
        .filter(({ misclassifiedCount }) => misclassifiedCount > 0)
        .sort((a, b) => b.misclassifiedCount - a.misclassifiedCount),
      table: buildConfusionTable(cells),
    };
  });
  const mixedCell = view
    .flatMap(({ table, misclassifications }) => (table ? misclassifications : []))
    .find(({ misclassifiedCount, queryCount }) => misclassifiedCount < queryCount);
  const legend = mixedCell
    ? ` “${mixedCell.misclassifiedCount} of ${mixedCell.queryCount}” means that ${mixedCell.misclassifiedCount} failed; the labels of the others allow that skill.`
    : '';
  const subtitle = `Each number counts queries; select it to see them. Red numbers are failures.${legend}`;
  return { id: 'matrix', title: 'Confusion matrix', subtitle, template: 'confusion-matrix', view };
}

export function buildConfusionMatrixSection(evaluations: EvalResult[]): Section {
  return buildLabeledMatricesSection(
    evaluations.map((evaluation) => ({
      ...evaluation,
      bundledSkills: listBundledSkills(evaluation),
      label: evaluations.length > 1 ? formatEvaluationName(evaluation.stamp, evaluations) : undefined,
    })),
  );
}
