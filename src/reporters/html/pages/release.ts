import type { ForgeAttempt, ReleaseCheck, ReleaseResult, Verification } from '../../../formats/release.ts';
import { listVerifications } from '../../../formats/select.ts';
import { formatCount } from '../../../util/text/format.ts';
import { formatToolCalls } from '../../messages/evaluation.ts';
import {
  buildMetricTable,
  CHECK_NAMES,
  formatCaseScore,
  formatReleaseHeadline,
  formatSnakeCase,
  getCaseFailureReason,
  hasFailedRun,
  listReleaseProblems,
} from '../../messages/release.ts';
import { buildDescriptionSection } from '../sections/description.ts';
import {
  buildConfigurationGroup,
  buildMetadataSection,
  buildUsageGroup,
  formatModelName,
} from '../sections/metadata.ts';
import { buildQueriesSection } from '../sections/queries.ts';
import { buildFailuresSection } from '../sections/repairs.ts';
import type { ListItemView, MetadataRow, Page, Section, SectionHeading, Severity } from '../views.ts';
import { computeWordDiff } from '../word-diff.ts';

const STATUS_SEVERITIES: Record<ReleaseCheck['status'], Severity> = {
  passed: 'success',
  failed: 'failure',
  error: 'warning',
  not_tested: 'neutral',
};

function createItem(
  severity: Severity,
  badge: string,
  title: string,
  text: string,
  details?: MetadataRow[],
): ListItemView {
  return { severity, badge, title, text, details };
}

function buildItemsSection(heading: SectionHeading, items: ListItemView[]): Section | undefined {
  return items.length > 0 ? { ...heading, template: 'items', view: items } : undefined;
}

function buildChecksSection({ checks }: Verification): Section | undefined {
  return buildItemsSection(
    { id: 'checks', title: 'Release checks' },
    checks.map(({ name, status, evidence }) =>
      createItem(STATUS_SEVERITIES[status], formatSnakeCase(status), CHECK_NAMES[name], evidence),
    ),
  );
}

function buildMetricsSection(verifications: Verification[]): Section | undefined {
  const view = buildMetricTable(verifications);
  if (view.rows.length === 0) return undefined;
  return { id: 'metrics', title: verifications.length > 1 ? 'Metrics by attempt' : 'Metrics', template: 'table', view };
}

function buildCasesSection({ cases }: Verification): Section | undefined {
  const items = cases.map((result) => {
    const { name, engine, prompt, runs } = result;
    const run = runs.find(({ reason }) => reason) ?? runs[0];
    const status = hasFailedRun(result) ? 'failed' : runs.every(({ passed }) => passed) ? 'passed' : 'error';
    const text = `${formatCaseScore(result)} in ${engine}. ${getCaseFailureReason(result)}`;
    return createItem(STATUS_SEVERITIES[status], status, name, text, [
      ['Prompt', prompt],
      ['Tool calls', engine === 'plugin-eval' ? formatToolCalls(run?.trail ?? []) : undefined],
      ['Reply', run?.reply],
    ]);
  });
  return buildItemsSection(
    {
      id: 'cases',
      title: 'Quality cases',
      subtitle: 'Failures are listed first. Expand a case to see one of its runs.',
    },
    items.sort((a, b) => Number(a.severity === 'success') - Number(b.severity === 'success')),
  );
}

function buildFilesSection({ problems, files, left_out }: Verification): Section | undefined {
  const fileHashes = files.map(({ path, sha256 }): MetadataRow => [path, sha256]);
  return buildItemsSection({ id: 'files', title: 'Files' }, [
    ...problems.map(({ kind, file, line, message }) => createItem('failure', kind, `${file}:${line}`, message)),
    createItem('neutral', 'verified', formatCount(files.length, 'file'), 'with SHA-256 hashes', fileHashes),
    ...left_out.map((excluded) => createItem('neutral', 'excluded', excluded.path, excluded.why)),
  ]);
}

function buildRepairSections(attempts: ForgeAttempt[]): (Section | undefined)[] {
  const [firstAttempt, lastAttempt] = [attempts[0], attempts.at(-1)];
  if (!firstAttempt || !lastAttempt) return [];
  const diff =
    firstAttempt.body === lastAttempt.body ? undefined : computeWordDiff(firstAttempt.body, lastAttempt.body);
  return [
    buildFailuresSection(attempts),
    buildDescriptionSection('Description', lastAttempt.description, firstAttempt.description),
    diff && {
      id: 'body',
      title: 'Changes to the instructions',
      template: 'changes',
      view: [{ skill: 'SKILL.md', kind: 'repaired', keys: [], location: undefined, diff }],
    },
  ];
}

export function buildReleasePage(result: ReleaseResult): Page {
  const verifications = listVerifications(result);
  const verification = verifications.at(-1);
  const evaluation = verification?.triggers;
  const isForge = result.format === 'skill-trigger/forge';
  return {
    reportType: isForge ? 'Forge' : 'Release verification',
    title: `${result.skill_name} ${result.skill_version}`,
    summary: {
      severity: result.simulated ? 'warning' : STATUS_SEVERITIES[result.status],
      headline: formatReleaseHeadline(result),
      details: [...listReleaseProblems(result), ...(result.package ? [`Package: \`${result.package.file}\``] : [])],
    },
    isSimulated: result.simulated,
    isLive: false,
    notes: result.notes,
    sections: [
      verification && buildChecksSection(verification),
      buildMetricsSection(verifications),
      ...(isForge ? buildRepairSections(result.attempts) : []),
      verification && buildCasesSection(verification),
      evaluation &&
        buildQueriesSection([
          { modelName: formatModelName(evaluation.stamp), results: evaluation.results, replay: evaluation.replay },
        ]),
      verification && buildFilesSection(verification),
      buildMetadataSection([
        buildUsageGroup(result.spend, result.simulated),
        ...(evaluation ? [buildConfigurationGroup(evaluation.stamp, 'Configuration of the trigger runs')] : []),
      ]),
    ],
  };
}
