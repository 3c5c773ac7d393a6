import type { ForgeAttempt, PackResult, ReleaseResult, Verification } from '../../formats/release.ts';
import { listVerifications } from '../../formats/select.ts';
import { formatCount } from '../../util/text/format.ts';
import {
  buildCheckRows,
  buildMetricTable,
  CHECK_HEADERS,
  formatAttemptName,
  formatCaseScore,
  formatReleaseHeadline,
  formatSnakeCase,
  listVerificationFailures,
} from '../messages/release.ts';
import { buildSimulatedNotice, buildTruncatedTable } from './blocks.ts';
import type { MarkdownBlock } from './syntax.ts';
import { escapeMarkdown, formatInlineCode, formatTable, joinBlocks, MARKDOWN_MARK } from './syntax.ts';

const MAX_FAILURE_CELL_LENGTH = 300;

/** Escapes every cell. An empty table produces no output. */
function buildTextTable(headers: string[], rows: string[][]): MarkdownBlock {
  return (
    rows.length > 0 &&
    formatTable(
      headers,
      rows.map((row) => row.map(escapeMarkdown)),
    )
  );
}

function buildCheckTable(verification: Verification): MarkdownBlock {
  return buildTextTable(CHECK_HEADERS, buildCheckRows(verification));
}

/** Renders `verification/report.md` of a package. */
export function renderPackageReport(
  metadata: Pick<PackResult, 'skill_name' | 'skill_version' | 'status' | 'simulated'> & { repairs: number },
  verification: Verification,
): string {
  return joinBlocks(
    MARKDOWN_MARK,
    `# Verification of ${formatInlineCode(metadata.skill_name)} ${formatInlineCode(metadata.skill_version)}`,
    metadata.status === 'passed'
      ? 'These files passed the release checks. `package-info.json` lists their hashes and the models that were used.'
      : '**These files did not pass the release checks.** This package is for debugging and is not a release.',
    buildSimulatedNotice(metadata.simulated),
    metadata.repairs > 0 &&
      metadata.status === 'passed' &&
      `The skill had ${formatCount(metadata.repairs, 'repair')}. These scores are from tests that no repair saw.`,
    buildCheckTable(verification),
    buildTextTable(
      ['Case', 'Engine', 'Result'],
      verification.cases.map((result) => [result.name, result.engine, formatCaseScore(result)]),
    ),
  );
}

/** Renders the report of one `forge` attempt. */
export function renderAttemptReport({ attempt, verification, failures }: ForgeAttempt): string {
  return joinBlocks(
    MARKDOWN_MARK,
    `# ${formatAttemptName(attempt)}: ${verification.status}`,
    buildSimulatedNotice(verification.triggers?.stamp.simulated),
    buildCheckTable(verification),
    buildTextTable(
      ['Failure', 'Subject', 'Reason', 'Replay'],
      failures.map(({ kind, subject, reason, replay }) => [formatSnakeCase(kind), subject, reason, replay]),
    ),
  );
}

export function buildReleaseBlocks(result: ReleaseResult): MarkdownBlock[] {
  const verifications = listVerifications(result);
  const lastVerification = verifications.at(-1);
  const { headers, rows } = buildMetricTable(verifications);
  const failures = lastVerification ? listVerificationFailures(lastVerification) : [];
  return [
    `## Release of ${formatInlineCode(result.skill_name)} ${formatInlineCode(result.skill_version)}`,
    buildSimulatedNotice(result.simulated),
    `${formatReleaseHeadline(result)}.`,
    result.format === 'skill-trigger/forge' && result.stopped && escapeMarkdown(result.stopped),
    lastVerification && buildCheckTable(lastVerification),
    verifications.length > 1 && buildTextTable(headers, rows),
    ...buildTruncatedTable(
      ['Failure', 'Reason'],
      failures.map(({ subject, reason }) =>
        [subject, reason].map((cell) => escapeMarkdown(cell.slice(0, MAX_FAILURE_CELL_LENGTH))),
      ),
    ),
  ];
}
