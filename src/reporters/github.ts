import { relative, resolve } from 'node:path';
import type { CheckResult, Finding } from '../formats/check.ts';
import { isBlockingFinding } from '../formats/select.ts';
import { toSingleLine } from '../util/text/sanitize.ts';
import { formatFinding } from './messages/check.ts';
import { formatCaseTitle } from './messages/conversation.ts';

type Location = CheckResult['places'][string];

const MAX_QUERY_LENGTH = 300;

const escapeMessage = (text: string) => toSingleLine(text).replaceAll('%', '%25').replaceAll('##[', '## [');
const escapeProperty = (text: string) => escapeMessage(text).replaceAll(':', '%3A').replaceAll(',', '%2C');

/**
 * Builds GitHub workflow commands. Each annotation points to the description or file that most likely caused it, with
 * a path relative to `checkoutDirectory`.
 */
export function buildAnnotations(result: CheckResult, checkoutDirectory: string): string[] {
  function formatAnnotation(level: 'error' | 'warning', title: string, message: string, location?: Location): string {
    const file = location && relative(checkoutDirectory, resolve(location.file)).replaceAll('\\', '/');
    const locationProperties = file ? `file=${escapeProperty(file)},line=${location.line},` : '';
    const titleProperty = `title=${escapeProperty(result.simulated ? `${title} (simulated)` : title)}`;
    return `::${level} ${locationProperties}${titleProperty}::${escapeMessage(message)}`;
  }

  const changedSkills = result.models.flatMap(({ changes }) => changes.map(({ skill }) => skill));
  const locateSkill = (skill = '') => (Object.hasOwn(result.places, skill) ? result.places[skill] : undefined);
  const locateFile = (file?: string) => (file === undefined ? undefined : { file, line: 1 });
  const changedFile = result.models
    .flatMap(({ project_changes = [] }) => project_changes)
    .find(({ type }) => type === 'instructions' || type === 'settings')?.name;

  function locateCause({ kind, skill, taken_by, changed_files }: Finding): Location | undefined {
    const changedSkill = [taken_by, skill].find((name) => name && changedSkills.includes(name));
    const file = kind === 'regression' && !changedSkill ? (changedFile ?? changed_files?.[0]) : undefined;
    return locateFile(file) ?? locateSkill(changedSkill ?? skill);
  }

  const problemLocation = locateSkill(changedSkills[0]) ?? locateFile(changedFile);
  // GitHub shows only the first ten errors of a step, so the summaries precede the findings.
  return [
    ...result.problems.map((problem) => formatAnnotation('error', 'Skill triggering', problem, problemLocation)),
    ...result.models
      .flatMap(({ findings }) => findings)
      .filter((finding) => isBlockingFinding(finding, result.limits) || finding.kind === 'drift')
      .map((finding) =>
        formatAnnotation(
          isBlockingFinding(finding, result.limits) ? 'error' : 'warning',
          finding.kind,
          `"${formatCaseTitle(finding).slice(0, MAX_QUERY_LENGTH)}": ${formatFinding(finding)}`,
          locateCause(finding),
        ),
      ),
  ];
}
