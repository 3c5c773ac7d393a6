import type { CreatorEval, CreatorLoop } from '../../../formats/skill-creator.ts';
import { computeSummary } from '../../../statistics/scores.ts';
import { formatCount } from '../../../util/text/format.ts';
import { buildDescriptionSection } from '../sections/description.ts';
import { buildChartSection, buildHistorySection } from '../sections/history.ts';
import { buildQueriesSection } from '../sections/queries.ts';
import { buildBeforeAndAfterSection, buildScoresSection } from '../sections/scores.ts';
import type { Page } from '../views.ts';
import { buildEvaluationSummary, SCORES_HEADING } from './evaluation.ts';

const SOURCE_NOTE =
  'Measured by skill-creator, which saves no model, date, cost or runs, and counts a run that failed as a miss. ' +
  'Precision, recall and their intervals are computed here from its verdicts.';

export function buildCreatorEvalPage({ skill_name, description, results }: CreatorEval): Page {
  const models = [{ modelName: '', results }];
  return {
    reportType: 'Evaluation by skill-creator',
    title: skill_name,
    summary: buildEvaluationSummary(models),
    isSimulated: false,
    isLive: false,
    notes: [SOURCE_NOTE],
    sections: [
      buildScoresSection(SCORES_HEADING, [{ summary: computeSummary(results) }]),
      buildQueriesSection(models),
      buildDescriptionSection('Description', description),
    ],
  };
}

export function buildCreatorLoopPage({
  skill_name = 'Unnamed skill',
  exit_reason,
  original_description,
  best_description,
  history,
}: CreatorLoop): Page {
  const hasHoldout = history.some(({ test_results }) => test_results?.length);
  const setName = hasHoldout ? 'held-out' : 'training';
  const iterations = history.map((entry) => ({
    ...entry,
    summary: computeSummary(hasHoldout ? (entry.test_results ?? []) : entry.train_results),
  }));
  const [first] = iterations;
  // The file does not record which iteration was selected, and several iterations can have the same description.
  const [best] = iterations
    .filter(({ description }) => description === best_description)
    .sort((a, b) => b.summary.passed - a.summary.passed);
  const bestIteration = best?.iteration ?? 0;
  const scoresHeading = {
    id: 'scores',
    title: hasHoldout ? 'Held-out scores' : 'Training scores',
    subtitle: 'From the first and the best iteration. The intervals are not corrected for selection bias.',
  };
  const hasFailures = [...(best?.train_results ?? []), ...(best?.test_results ?? [])].some(({ pass }) => !pass);
  return {
    reportType: 'Description loop by skill-creator',
    title: skill_name,
    summary: {
      severity: hasFailures ? 'warning' : 'neutral',
      headline: best
        ? `${best.summary.passed} of ${formatCount(best.summary.total, `${setName} query`)} passed`
        : 'No score',
      details: [
        `This ${setName} score selected the best description and was not confirmed by new runs, so it is biased upward.`,
        `The exit reason is \`${exit_reason}\`${exit_reason.startsWith('all_passed') ? ', which refers to the training queries only' : ''}.`,
      ],
    },
    isSimulated: false,
    isLive: false,
    notes: [SOURCE_NOTE],
    sections: [
      buildDescriptionSection('Best description', best_description, original_description),
      best &&
        first &&
        (best === first
          ? buildScoresSection(scoresHeading, [{ summary: best.summary }])
          : buildBeforeAndAfterSection(scoresHeading, first.summary, best.summary)),
      buildChartSection(history, bestIteration),
      buildHistorySection(history, bestIteration),
      {
        id: 'descriptions',
        title: 'Descriptions',
        template: 'description-history',
        view: history.map(({ iteration, description }) => ({
          iteration,
          description,
          isBest: iteration === best?.iteration,
        })),
      },
    ],
  };
}
