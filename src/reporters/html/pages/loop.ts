import { getCaseId } from '../../../formats/eval-case.ts';
import type { BeforeAndAfter, Candidate, ExitReason, LoopResult } from '../../../formats/loop.ts';
import { computeConfusionMatrix } from '../../../statistics/confusion-matrix.ts';
import { formatCount, formatPercent } from '../../../util/text/format.ts';
import { formatCaseTitle } from '../../messages/conversation.ts';
import { listBundledSkills } from '../../messages/evaluation.ts';
import {
  describeWorseScores,
  formatBiasNotice,
  formatCandidateText,
  formatExitReason,
  getConfirmationSetName,
  listChangedSkills,
  listLoopSkills,
} from '../../messages/loop.ts';
import { formatScoreDifference, getComparedResults, listBrokenQueries } from '../../messages/loop-changes.ts';
import { createReplayFormatter } from '../../messages/replay.ts';
import { buildFacets } from '../facets.ts';
import { buildLabeledMatricesSection } from '../sections/collection.ts';
import { buildDescriptionSection } from '../sections/description.ts';
import { buildChartSection, buildHistorySection } from '../sections/history.ts';
import { buildConfigurationGroup, buildMetadataSection, buildUsageGroup } from '../sections/metadata.ts';
import { buildOutcomesSection } from '../sections/outcomes.ts';
import { buildRoutingRuleSections } from '../sections/routing-rule.ts';
import type { ReplayFormatter } from '../sections/run-data.ts';
import { buildBeforeAndAfterSection, buildScoresSection } from '../sections/scores.ts';
import type {
  CandidateView,
  ListItemView,
  MetadataGroup,
  Page,
  PageSummary,
  Section,
  SectionHeading,
  Severity,
} from '../views.ts';

const EXIT_REASON_SEVERITIES: Record<ExitReason, Severity> = {
  all_passed: 'success',
  not_confirmed: 'warning',
  final_set_failed: 'warning',
  max_iterations: 'warning',
  needs_files: 'warning',
  stopped: 'warning',
  running: 'neutral',
};

const CANDIDATE_SEVERITIES: Record<Candidate['fate'], Severity> = {
  kept: 'success',
  rejected: 'failure',
  dropped: 'neutral',
  beaten: 'warning',
};

function isOriginalBest(result: LoopResult): boolean {
  return listChangedSkills(result).length === 0;
}

function formatPassSummary(result: LoopResult, { original, best }: BeforeAndAfter, setName: string): string {
  const [before, after] = [original.summary, best.summary];
  const score = `${after.passed} of ${formatCount(after.total, `${setName} query`)} passed`;
  if (after.errored > 0) return `${score}; ${after.errored} without a verdict`;
  if (isOriginalBest(result) || before.errored > 0) return score;
  if (after.passed === before.passed) return `${score}, the same as before`;
  return `${score}, ${after.passed > before.passed ? 'up' : 'down'} from ${before.passed}`;
}

function formatLoopHeadline(result: LoopResult): string {
  const { confirmation, exit_reason, history, max_iterations } = result;
  if (confirmation) return formatPassSummary(result, confirmation, getConfirmationSetName(result).toLowerCase());
  if (exit_reason !== 'running')
    return result.skills?.length === 0 && !result.stopped ? 'No skill was rewritten' : 'No confirmed score';
  return history.length > 0
    ? `Running: ${history.length} of at most ${formatCount(max_iterations, 'iteration')} done`
    : 'Running: measuring the original';
}

function buildLoopSummary(result: LoopResult): PageSummary {
  const { exit_reason, final_set, history, stopped } = result;
  const isWorse = describeWorseScores(result).length > 0;
  const isRunning = exit_reason === 'running';
  const details = [
    isRunning ? 'This page updates itself until the loop ends.' : formatExitReason(result),
    stopped,
    !isRunning &&
      history.length > 0 &&
      isOriginalBest(result) &&
      (result.skills ? 'The original descriptions are unchanged.' : 'The original description is unchanged.'),
    final_set && `${formatPassSummary(result, final_set, 'final-set')}.`,
    isWorse && 'In new runs the selected description scored lower than the original.',
    result.routing_rule?.status === 'accepted' && `A routing rule was accepted: ${result.routing_rule.reason}.`,
  ];
  return {
    severity: isWorse ? 'failure' : EXIT_REASON_SEVERITIES[exit_reason],
    headline: formatLoopHeadline(result),
    details: details.filter((detail) => typeof detail === 'string'),
  };
}

function buildLoopScoreSections(result: LoopResult): (Section | undefined)[] {
  const buildSection = (scores: BeforeAndAfter | undefined, heading: SectionHeading) =>
    scores &&
    (isOriginalBest(result)
      ? buildScoresSection(heading, [scores.best])
      : buildBeforeAndAfterSection(
          { ...heading, subtitle: `${formatScoreDifference(result, scores)} ${heading.subtitle}` },
          scores.original.summary,
          scores.best.summary,
        ));
  return [
    buildSection(result.confirmation, {
      id: 'scores',
      title: result.test_size > 0 ? 'Held-out scores' : 'Training scores, biased upward',
      subtitle: formatBiasNotice(result),
    }),
    buildSection(result.final_set, {
      id: 'final',
      title: 'Final-set scores',
      subtitle: 'These queries were not used for rewriting or selection, so their scores have no selection bias.',
    }),
  ];
}

function buildCandidatesSection({ history, best_iteration }: LoopResult): Section | undefined {
  const view = history
    .filter(({ candidates }) => candidates.length > 0)
    .map(({ iteration, candidates }) => ({
      iteration,
      candidates: candidates.map(
        (candidate): CandidateView => ({
          badge: candidate.fate === 'kept' && iteration === best_iteration ? 'best' : candidate.fate,
          severity: CANDIDATE_SEVERITIES[candidate.fate],
          reason: candidate.reason,
          description: formatCandidateText(candidate),
          queryCount: candidate.results.length,
          failedQueries: candidate.results.filter(({ pass }) => pass === false).map(formatCaseTitle),
        }),
      ),
    }));
  if (view.length === 0) return undefined;
  const subtitle = 'Every proposed description, with the rule by which it was kept or dropped.';
  return { id: 'candidates', title: 'Candidates', subtitle, template: 'candidates', view };
}

function buildDescriptionSections(result: LoopResult): Section[] {
  return listLoopSkills(result).map(({ name, original_description: original, best_description: best }, index) => {
    const subject = result.skills ? name : 'Best description';
    const title = `${subject}${result.confirmation ? '' : ' so far'}${best === original ? ': the original' : ''}`;
    return buildDescriptionSection(title, best, original, index);
  });
}

function buildMatrixSection(result: LoopResult): Section | undefined {
  const compared = result.skills && getComparedResults(result);
  if (!compared) return undefined;
  const matrices = Object.entries({ Before: compared.before, After: compared.after }).map(([label, results]) => ({
    label,
    results,
    matrix: computeConfusionMatrix(results),
  }));
  const section = buildLabeledMatricesSection(matrices);
  const scope = 'The queries of the skills with failures. The training queries bias the second matrix upward.';
  return { ...section, subtitle: `${scope} ${section.subtitle}` };
}

function buildBrokenQueriesSection(result: LoopResult): Section | undefined {
  const view = listBrokenQueries(result).map(
    (row): ListItemView => ({
      severity: 'failure',
      badge: 'fails',
      title: formatCaseTitle(row),
      text: row.evidence,
      details: undefined,
    }),
  );
  if (view.length === 0) return undefined;
  const subtitle = 'These queries passed before the rewrite.';
  return { id: 'broken', title: 'Now failing', subtitle, template: 'items', view };
}

function buildLoopGroup(result: LoopResult): MetadataGroup {
  const { train_size, test_size, holdout, seed } = result;
  return {
    title: 'Loop',
    rows: [
      ['Exit reason', result.exit_reason],
      ['Iterations', `${result.iterations_run} of at most ${result.max_iterations}`],
      ['Split', `${train_size} training, ${test_size} held out (holdout ${formatPercent(holdout)}, seed ${seed})`],
      ['Rewriter', result.stamp.simulated ? 'simulated' : result.rewrite_model],
    ],
  };
}

/** A loop over several skills stores only their original and their best descriptions. */
function createIterationReplayFormatter(result: LoopResult, iteration: number): ReplayFormatter | undefined {
  const { replay, skills, history, best_iteration } = result;
  if (!replay) return undefined;
  if (iteration === 1) return createReplayFormatter(replay);
  if (iteration === best_iteration) return createReplayFormatter(replay, result);
  return skills
    ? undefined
    : createReplayFormatter(replay, { best_description: history[iteration - 1]?.description ?? '' });
}

export function buildLoopPage(result: LoopResult): Page {
  const { history, best_iteration, confirmation, final_set, stamp, test_size } = result;
  const listResults = (scores: BeforeAndAfter | undefined) => {
    if (!scores) return [];
    return isOriginalBest(result) ? [scores.best.results] : [scores.original.results, scores.best.results];
  };
  const compared = result.skills && getComparedResults(result);
  const best = history.find(({ iteration }) => iteration === best_iteration);
  const bestMeasurements = [
    best?.train_results,
    best?.test_results,
    confirmation?.best.results,
    final_set?.best.results,
  ];
  return {
    reportType: 'Description loop',
    title: result.skill_name,
    summary: buildLoopSummary(result),
    isSimulated: stamp.simulated,
    isLive: result.exit_reason === 'running',
    notes: result.notes,
    sections: [
      ...buildDescriptionSections(result),
      ...buildLoopScoreSections(result),
      ...buildRoutingRuleSections(result.routing_rule),
      buildMatrixSection(result),
      buildBrokenQueriesSection(result),
      buildChartSection(history, best_iteration),
      buildHistorySection(
        history,
        best_iteration,
        {
          [test_size > 0 ? 'test' : 'train']: listResults(confirmation),
          final: listResults(final_set),
        },
        {
          skillCount: result.skills ? Infinity : 1,
          facets: compared && buildFacets([compared.before, compared.after]),
          // A loop over several skills does not record the names of those that it did not select.
          bundledSkills: result.skills
            ? []
            : listBundledSkills({
                results: bestMeasurements.flatMap((results) => results ?? []),
                skills: listLoopSkills(result),
                stamp,
              }),
          brokenCaseIds: new Set(listBrokenQueries(result).map(getCaseId)),
          createFormatter: (iteration) => createIterationReplayFormatter(result, iteration),
        },
      ),
      buildCandidatesSection(result),
      buildOutcomesSection('Counted over all runs of the best description.', [
        { measurements: bestMeasurements.map((results) => results ?? []) },
      ]),
      buildMetadataSection([
        buildUsageGroup(result.spend, stamp.simulated),
        buildConfigurationGroup(stamp),
        buildLoopGroup(result),
      ]),
    ],
  };
}
