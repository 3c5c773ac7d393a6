import type { CheckResult, Finding, FindingKind, ModelCheck } from '../../formats/check.ts';
import { formatHostModel } from '../../formats/hosts.ts';
import { isPartialCheck } from '../../formats/select.ts';
import { formatCount, formatList, SIMULATED_NOTICE } from '../../util/text/format.ts';
import {
  formatChanges,
  formatCheckHeadline,
  formatFinding,
  formatScope,
  MAX_LISTED_CHANGES,
} from '../messages/check.ts';
import { listCheckAdvice } from '../messages/check-advice.ts';
import {
  buildNewConfusionRows,
  buildScoreChangeRows,
  formatKnownFailures,
  NEW_CONFUSION_HEADERS,
  SCORE_CHANGE_HEADERS,
} from '../messages/check-comparison.ts';
import { formatCaseTitle } from '../messages/conversation.ts';
import { formatUsage } from '../messages/evaluation.ts';
import { formatCollection } from './collection.ts';
import { formatSummary } from './evaluation.ts';
import {
  colors,
  formatColumns,
  formatField,
  formatUnwrappedField,
  joinLines,
  LABEL_WIDTH,
  truncateToWidth,
} from './layout.ts';

/** These kinds require no action, so their lists are truncated unless `verbose` is set. */
const INFORMATIONAL_KINDS: FindingKind[] = ['improved', 'new', 'removed'];
const MAX_LISTED_INFORMATIONAL_FINDINGS = 5;

function formatFindingGroup(kind: FindingKind, findings: Finding[], verbose: boolean): string {
  const isInformational = INFORMATIONAL_KINDS.includes(kind);
  const listedFindings = isInformational && !verbose ? findings.slice(0, MAX_LISTED_INFORMATIONAL_FINDINGS) : findings;
  const omittedCount = findings.length - listedFindings.length;
  const isFailure = kind === 'regression' || kind === 'new-failing';
  const colorize = isInformational ? colors.dim : isFailure ? colors.red : colors.yellow;
  return joinLines(
    ...listedFindings.flatMap((finding) => [
      colorize(kind.padEnd(LABEL_WIDTH)) + truncateToWidth(formatCaseTitle(finding), LABEL_WIDTH),
      !isInformational && colors.dim(formatField('', `↳ ${formatFinding(finding)}`)),
    ]),
    omittedCount > 0 && colors.dim(formatField('', `and ${formatCount(omittedCount, 'more query')}`)),
  );
}

function formatTable(headers: string[], rows: string[][]): string | false {
  return rows.length > 0 && `${formatColumns(headers, rows)}\n`;
}

/** Without a baseline to compare with, the scores are those that `run-eval` prints. */
function formatScores(modelCheck: ModelCheck): string | undefined {
  const { evaluation, baseline_scores } = modelCheck;
  if (!evaluation) return undefined;
  const tables = baseline_scores
    ? [
        formatTable(SCORE_CHANGE_HEADERS, buildScoreChangeRows(modelCheck)),
        formatTable(NEW_CONFUSION_HEADERS, buildNewConfusionRows(modelCheck)),
      ]
    : [evaluation.skills.length > 1 && `${formatCollection(evaluation)}\n`];
  const [knownFailures, scopeText] = [formatKnownFailures(modelCheck), formatScope(modelCheck)];
  return joinLines(
    tables.some(Boolean) && joinLines('', ...tables),
    scopeText && formatField('Scope', scopeText),
    knownFailures && formatField('Known', knownFailures),
    !isPartialCheck(modelCheck) && formatField('Scores', formatSummary(evaluation.summary)),
  );
}

function formatModelCheck(modelCheck: ModelCheck, showModel: boolean, verbose: boolean): string {
  const { model, findings } = modelCheck;
  const changes = formatChanges(modelCheck);
  return joinLines(
    '',
    showModel && formatField('Model', formatHostModel(modelCheck, model)),
    changes.length > 0 && formatField('Changed', formatList(changes, verbose ? Infinity : MAX_LISTED_CHANGES, '\n')),
    ...[...Map.groupBy(findings, ({ kind }) => kind)].map(([kind, group]) => formatFindingGroup(kind, group, verbose)),
    formatScores(modelCheck),
  );
}

export function formatCheck(result: CheckResult, verbose: boolean): string {
  const colorize = { passed: colors.green, failed: colors.red, error: colors.yellow }[result.status];
  return joinLines(
    ...result.models.map((model) => formatModelCheck(model, result.models.length > 1, verbose)),
    result.spend && formatField('Usage', formatUsage(result.spend)),
    result.simulated && colors.yellow(SIMULATED_NOTICE),
    colorize(formatField('Check', joinLines(formatCheckHeadline(result), ...result.problems))),
    ...listCheckAdvice(result).flatMap(({ kind, text, command }) => [
      formatField(kind === 'fix' ? 'Next' : 'Accept', text),
      colors.cyan(formatUnwrappedField('', command)),
    ]),
  ).replace(/^\n\n/, '\n');
}
