import { resolve } from 'node:path';
import type { ReleaseCheck, ReleaseResult } from '../../formats/release.ts';
import { listVerifications } from '../../formats/select.ts';
import { toDisplayPath } from '../../util/paths.ts';
import { formatList } from '../../util/text/format.ts';
import type { VerificationFailure } from '../messages/release.ts';
import { buildMetricTable, CHECK_NAMES, formatReleaseHeadline, listVerificationFailures } from '../messages/release.ts';
import { formatFooter } from './evaluation.ts';
import { colors, formatColumns, formatField, joinLines, LABEL_WIDTH, wrapToLines } from './layout.ts';

const MAX_LISTED_FAILURES = 20;

const STATUS_STYLES = {
  passed: { label: 'pass', colorize: colors.green },
  failed: { label: 'FAIL', colorize: colors.red },
  error: { label: 'ERROR', colorize: colors.yellow },
  not_tested: { label: 'untested', colorize: colors.yellow },
};

function formatReleaseCheck({ name, status, evidence }: ReleaseCheck): string {
  const { label, colorize } = STATUS_STYLES[status];
  return formatField(label, `${CHECK_NAMES[name]}: ${evidence}`).replace(label, colorize(label));
}

function formatFailures(failures: VerificationFailure[], verbose: boolean): string {
  const listedFailures = verbose ? failures : failures.slice(0, MAX_LISTED_FAILURES);
  const omittedCount = failures.length - listedFailures.length;
  return joinLines(
    ...listedFailures.map(({ subject, reason }) =>
      formatField('Failed', `${wrapToLines(subject, LABEL_WIDTH, 2).join(' ')}: ${reason}`),
    ),
    omittedCount > 0 && formatField('', `and ${omittedCount} more; --verbose lists them`),
  );
}

export function formatRelease(result: ReleaseResult, verbose: boolean): string {
  const verifications = listVerifications(result);
  const lastVerification = verifications.at(-1);
  const excludedPaths = lastVerification?.left_out.map(({ path }) => path) ?? [];
  const { headers, rows } = buildMetricTable(verifications);
  const forgeResult = result.format === 'skill-trigger/forge' ? result : undefined;
  const skillDirectory = forgeResult?.attempts.at(-1)?.skill_dir;
  const paragraphs = [
    lastVerification && formatFailures(listVerificationFailures(lastVerification), verbose),
    verifications.length > 1 && rows.length > 0 && formatColumns(headers, rows),
    lastVerification?.checks.map(formatReleaseCheck).join('\n'),
    joinLines(
      formatField('Result', `${formatReleaseHeadline(result)}.`),
      !!forgeResult?.stopped && colors.yellow(formatField('Stopped', forgeResult.stopped)),
      !forgeResult && excludedPaths.length > 0 && formatField('Excluded', formatList(excludedPaths)),
      !!skillDirectory && formatField('Skill', toDisplayPath(resolve(skillDirectory))),
      !!result.package && formatField('Package', toDisplayPath(resolve(result.package.file))),
      formatFooter(result.spend, result.simulated),
    ),
  ];
  return `\n${paragraphs.filter(Boolean).join('\n\n')}`;
}
