import { groupByCase } from '../../formats/eval-case.ts';
import type {
  Comparison,
  EvalResult,
  QueryResult,
  QueryTrial,
  RunPlan,
  Summary,
  UsageSummary,
} from '../../formats/evaluation.ts';
import { formatRequestedModel, getHostName } from '../../formats/hosts.ts';
import { computeModelTests } from '../../statistics/paired-test.ts';
import { sumUsage } from '../../statistics/usage.ts';
import { formatCount, formatDuration, formatList, formatUsd, SIMULATED_NOTICE } from '../../util/text/format.ts';
import { toSingleLine } from '../../util/text/sanitize.ts';
import { formatCaseTitle, formatConversationSummary } from '../messages/conversation.ts';
import {
  buildScoreCells,
  formatCaseFiles,
  formatExpectation,
  formatPassCount,
  formatPassStatus,
  formatScore,
  formatSkillName,
  formatToolCalls,
  formatUsage,
  getComparisonSubject,
  listComparedFailures,
  listEvaluationNames,
  SCORE_HEADERS,
} from '../messages/evaluation.ts';
import { formatOmissions } from '../messages/omissions.ts';
import { buildPairedTestCells, PAIRED_TEST_HEADERS } from '../messages/paired-test.ts';
import { formatCollection } from './collection.ts';
import {
  colors,
  formatColumns,
  formatField,
  joinLines,
  TERMINAL_WIDTH,
  truncateToWidth,
  wrapToLines,
  wrapToWidth,
} from './layout.ts';

const MAX_LISTED_PASSES = 30;
const COLUMN_GAP = '  ';
/** With less width than this beside the other columns, a query has its own lines. */
const MIN_QUERY_WIDTH = 55;
const MAX_LINES_PER_TEXT = 3;

export function formatPlan(plan: RunPlan): string {
  const labelCounts = plan.positives === undefined ? '' : ` (${plan.positives} positive, ${plan.negatives} negative)`;
  const cachedRuns = plan.stored_runs > 0 ? `, ${plan.stored_runs} cached` : '';
  const costLimit = plan.estimated_cost_usd > plan.max_cost_usd ? `; stops at ${formatUsd(plan.max_cost_usd)}` : '';
  const typicalCost = plan.typical_cost_usd
    ? `typically ${formatUsd(plan.typical_cost_usd)} with the prompt cache; `
    : '';
  const estimate =
    plan.estimated_cost_usd > 0
      ? ` (${typicalCost}roughly ${formatUsd(plan.estimated_cost_usd)} for all runs without the prompt cache${costLimit})`
      : '';
  const hostNames = (plan.hosts ?? [undefined]).map((host) => getHostName({ host }));
  const hasQueries = plan.positives !== undefined || plan.queries > 0;
  const queryCount = hasQueries ? `${formatCount(plan.queries, 'query')}${labelCounts}: ` : '';
  const qualityRuns = plan.quality_runs ? `, ${plan.quality_runs} of them for quality cases` : '';
  const upperBounds = [
    ...(plan.most_asks === undefined ? [] : [formatCount(plan.most_asks, 'writing request')]),
    ...(plan.most_runs > 0 || plan.most_asks === undefined
      ? [formatCount(plan.most_runs, 'new run') + qualityRuns]
      : []),
  ];
  return joinLines(
    plan.skills.length > 0 && formatField(plan.skills.length > 1 ? 'Skills' : 'Skill', formatList(plan.skills)),
    hasQueries &&
      formatField(
        'Competitors',
        `${hostNames.length > 1 ? 'each host' : hostNames[0]}'s bundled skills${plan.competitors.length > 0 ? `, ${formatList(plan.competitors)}` : ''}`,
      ),
    hasQueries && formatField('Fixture', plan.fixture ?? 'none (an empty directory)'),
    !!plan.after_messages && formatField('After', formatCount(plan.after_messages, 'earlier message')),
    plan.not_included?.length ? formatField('Not included', formatOmissions(plan.not_included)) : undefined,
    plan.hosts && formatField(hostNames.length > 1 ? 'Hosts' : 'Host', hostNames.join(', ')),
    formatField('Model', plan.simulated ? 'simulated' : plan.model),
    plan.variants && formatField('Variants', plan.variants.join(', ')),
    !!plan.login && formatField('Login', plan.login),
    !!plan.instruction_characters &&
      formatField('Instructions', `${formatCount(plan.instruction_characters, 'character')} added`),
    !!plan.hook_files?.length && formatField('Hooks', `from ${plan.hook_files.join(', ')}`),
    !!plan.hook_text_characters && formatField('Hook text', formatCount(plan.hook_text_characters, 'character')),
    plan.managed_hooks && formatField('Hooks', `managed hooks run on ${plan.managed_hooks.join(', ')}`),
    formatField('Plan', `${queryCount}at most ${upperBounds.join(' and ')}${estimate}${cachedRuns}`),
  );
}

/** Formats aligned rows such as `FAIL  should not trigger  triggered 2/2  <query>`, each followed by its details. */
function formatResultRows(rows: QueryResult[], verbose: boolean, showSkill: boolean): string[] {
  const buildCells = (row: QueryResult) => [
    formatPassStatus(row.pass),
    formatExpectation(row.should_trigger),
    `triggered ${row.triggers}/${row.runs}${row.unstable ? ' unstable' : ''}`,
  ];
  const widths = rows
    .map(buildCells)
    .reduce((maxWidths, cells) => cells.map((cell, column) => Math.max(cell.length, maxWidths[column] ?? 0)), [0]);
  const queryIndent = widths.reduce((sum, width) => sum + width + COLUMN_GAP.length, 0);
  const detailIndent = (widths[0] ?? 0) + COLUMN_GAP.length;
  const isStacked = TERMINAL_WIDTH - queryIndent < MIN_QUERY_WIDTH;
  const formatDetail = (text: string) =>
    wrapToLines(text, detailIndent + 2, MAX_LINES_PER_TEXT)
      .map((line, index) => ' '.repeat(detailIndent) + colors.dim(`${index === 0 ? '↳' : ' '} ${line}`))
      .join('\n');

  return rows.map((row) => {
    const [status = '', ...cells] = buildCells(row).map((cell, column) => cell.padEnd(widths[column] ?? 0));
    const colorize = row.pass === null ? colors.yellow : row.pass ? colors.green : colors.red;
    const caseFiles = formatCaseFiles(row);
    const skillName = showSkill ? formatSkillName(row.skill) : '';
    const [lastCell = '', ...queryLines] = isStacked
      ? [truncateToWidth(skillName, queryIndent), ...wrapToLines(row.query, detailIndent, MAX_LINES_PER_TEXT)]
      : wrapToLines(
          skillName ? `${skillName}: ${row.query}` : row.query,
          queryIndent,
          row.pass ? 1 : MAX_LINES_PER_TEXT,
        );
    const conversation = formatConversationSummary(row);
    return joinLines(
      [colorize(status), ...cells, lastCell].join(COLUMN_GAP).trimEnd(),
      ...queryLines.map((line) => ' '.repeat(isStacked ? detailIndent : queryIndent) + line),
      caseFiles && formatDetail(caseFiles),
      !!conversation && formatDetail(conversation),
      !!row.reason && formatDetail(row.reason),
      !!row.satisfied_by && formatDetail(`the alternative \`${row.satisfied_by}\` triggered`),
      ...(verbose ? row.run_details.map((run) => formatDetail(`${run.outcome}: ${formatToolCalls(run.trail)}`)) : []),
    );
  });
}

/** Lists failures, then errors, then passes. Queries that were never run are only counted. */
export function formatResultTable(results: QueryResult[], verbose: boolean, showSkill = false): string {
  const {
    failed = [],
    errored = [],
    passed = [],
    unmeasured = [],
  } = Object.groupBy(results, ({ pass, run_details }) => {
    if (pass !== null) return pass ? 'passed' : 'failed';
    return run_details.some(({ outcome }) => outcome === 'error') ? 'errored' : 'unmeasured';
  });
  const hidePasses = !verbose && passed.length > MAX_LISTED_PASSES;
  return joinLines(
    ...formatResultRows([...failed, ...errored, ...(hidePasses ? [] : passed)], verbose, showSkill),
    hidePasses &&
      colors.dim(`${formatCount(passed.length, showSkill ? 'label' : 'query')} passed; --verbose lists them.`),
    unmeasured.length > 0 && colors.yellow(`${formatCount(unmeasured.length, 'query')} not measured.`),
  );
}

export function formatScores(summary: Summary): string {
  return [
    `precision ${formatScore(summary, 'precision')}`,
    `recall ${formatScore(summary, 'recall')}`,
    `F1 ${formatScore(summary, 'f1')}`,
  ].join('   ');
}

export function formatSummary(summary: Summary): string {
  return `${formatPassCount(summary)}   ${formatScores(summary)}`;
}

export function formatFooter(usage: UsageSummary, isSimulated: boolean, stopReason?: string): string {
  return joinLines(
    formatField('Usage', formatUsage(usage)),
    isSimulated && colors.yellow(wrapToWidth(SIMULATED_NOTICE)),
    !!stopReason && colors.yellow(formatField('Stopped', stopReason)),
  );
}

/** In a collection, a query has one label for each skill that it concerns, and the summary counts labels. */
function formatCaseCounts({ results, summary }: EvalResult): string {
  const cases = groupByCase(results);
  const passedCount = cases.filter((rows) => rows.every(({ pass }) => pass)).length;
  return cases.length === summary.total ? '' : ` labels (${passedCount} of ${formatCount(cases.length, 'query')})`;
}

export function formatEvaluation(result: EvalResult, verbose: boolean): string {
  const { passed, total, errored } = result.summary;
  const isCollection = result.skills.length > 1;
  return joinLines(
    '',
    formatResultTable(result.results, verbose, isCollection),
    '',
    isCollection && `${formatCollection(result)}\n`,
    formatField(
      'Passed',
      `${passed} of ${total}${formatCaseCounts(result)}${errored > 0 ? `; ${errored} without a verdict` : ''}`,
    ),
    formatField('Scores', `${formatScores(result.summary)}   with 95% intervals`),
    formatFooter(result.spend, result.stamp.simulated, result.stopped),
  );
}

/** Formats the queries that do not pass on every model, with one column for each model. */
function formatFailuresByModel(models: EvalResult[], modelNames: string[]): string | false {
  const isCollection = models.some(({ skills }) => skills.length > 1);
  const rows = listComparedFailures(models).map(({ cells, failure: { skill, should_trigger, ...evalCase } }) => [
    ...cells,
    formatExpectation(should_trigger),
    wrapToLines((isCollection ? `${formatSkillName(skill)}: ` : '') + formatCaseTitle(evalCase), 0, 2).join(' '),
  ]);
  return rows.length > 0 && `${formatColumns([...modelNames, 'Expected', 'Query'], rows)}\n`;
}

export function formatComparison({ models }: Comparison): string {
  const modelNames = listEvaluationNames(models).map(toSingleLine);
  const testRows = computeModelTests(models).map((test, index) => [
    modelNames[index + 1] ?? '',
    ...buildPairedTestCells(test),
  ]);
  const usage = sumUsage(models.map(({ spend }) => spend));
  return joinLines(
    '',
    formatFailuresByModel(models, modelNames),
    formatColumns(
      [getComparisonSubject(models), ...SCORE_HEADERS],
      models.map(({ stamp, summary }) => [formatRequestedModel(stamp), ...buildScoreCells(summary)]),
    ),
    '',
    models.length > 1 && `${formatColumns([`Against ${modelNames[0]}`, ...PAIRED_TEST_HEADERS], testRows)}\n`,
    formatFooter(
      usage,
      models.some(({ stamp }) => stamp.simulated),
      models.find(({ stopped }) => stopped)?.stopped,
    ),
  );
}

export function formatQueryTrial({ entries, query, run, stamp }: QueryTrial): string {
  const toolCalls = run.trail.map(({ turn, tool, detail }) => `turn ${turn}: ${tool} ${detail}`);
  return joinLines(
    '',
    ...entries.map((entry) => formatField('Entry', entry)),
    formatField('Query', query),
    formatField('Tool calls', toolCalls.join('\n') || 'none'),
    formatField('Reply', run.reply || 'none before the outcome was determined'),
    formatField('Outcome', `${run.outcome}: ${run.skill ? `${run.skill} ` : ''}${run.reason}`),
    formatField(
      'Usage',
      `${stamp.host && run.cost_usd === 0 ? 'cost not reported' : formatUsd(run.cost_usd)}, ${formatDuration(run.seconds)}`,
    ),
    stamp.simulated && colors.yellow(wrapToWidth(SIMULATED_NOTICE)),
  );
}
