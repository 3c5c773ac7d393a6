import { dirname } from 'node:path';
import type { CheckResult } from '../../formats/check.ts';
import { listHostFlags } from '../../formats/hosts.ts';
import { isBlockingFinding } from '../../formats/select.ts';
import { formatList } from '../../util/text/format.ts';
import { formatCommand } from '../../util/text/shell-quote.ts';

export interface CheckAdvice {
  kind: 'fix' | 'accept';
  text: string;
  command: string;
}

/** Says what to edit by hand, as the start of a sentence that continues with the alternative. */
function formatManualFix({ models, places }: CheckResult): string {
  const findings = models.flatMap((model) => model.findings);
  const regressions = findings.filter(({ kind }) => kind === 'regression');
  if (regressions.length === 0)
    return findings.some(({ kind }) => kind === 'new-failing')
      ? 'Correct the new labels if they are wrong, or have'
      : 'Have';
  const skillNames = [...new Set(models.flatMap(({ changes }) => changes.map(({ skill }) => skill)))];
  const involvedNames = skillNames.filter((name) =>
    regressions.some(({ skill, taken_by }) => [skill, taken_by].includes(name)),
  );
  const locations = (involvedNames.length > 0 ? involvedNames : skillNames).map((name) => {
    const location = Object.hasOwn(places, name) ? places[name] : undefined;
    return location ? `${location.file}:${location.line}` : name;
  });
  const projectNames = models.flatMap(({ project_changes = [] }) =>
    project_changes.flatMap(({ type, name }) => (type === 'file' ? [] : name)),
  );
  const names = [...new Set([...locations, ...projectNames])];
  const accessedFiles = new Set(regressions.flatMap(({ changed_files = [] }) => changed_files.slice(0, 1)));
  return `Revert or correct the change to ${formatList(names.length > 0 ? names : [...accessedFiles], 3)}, or have`;
}

/** A loop measures every query of its skills, so in a collection it gets only the skills of the blocking findings. */
function listLoopFilterFlags({ models, limits, arguments: args }: CheckResult): string[] {
  const skillNames = new Set(models.flatMap(({ evaluation }) => evaluation?.skills.map(({ name }) => name) ?? []));
  const findings = models.flatMap((model) => model.findings).filter((finding) => isBlockingFinding(finding, limits));
  const names = new Set(findings.flatMap(({ skill, taken_by = skill }) => [skill, taken_by])).intersection(skillNames);
  const isSubset = names.size > 0 && names.size < skillNames.size && !args?.input.includes('--only');
  return isSubset ? ['--only', [...names].sort().join(',')] : [];
}

/** Lists what to do after a failed check: first what repairs the failure, then what accepts it. */
export function listCheckAdvice(result: CheckResult): CheckAdvice[] {
  const { status, mode, models, limits, places, untested_skills } = result;
  if (status !== 'failed') return [];
  const { skill_path = '.', input = [], update = ['--update'] } = result.arguments ?? {};
  const createStep = (kind: CheckAdvice['kind'], text: string, ...args: string[]) => ({
    kind,
    text,
    command: formatCommand('skill-trigger', ...args),
  });
  if (untested_skills) {
    const file = untested_skills.length === 1 && places[untested_skills[0] ?? '']?.file;
    const args = [file ? dirname(file) : skill_path, ...input.filter((flag) => flag === '--offline')];
    return [createStep('fix', 'Generate the missing queries, and review their labels:', 'suggest', ...args)];
  }
  if (mode === 'frozen')
    return [createStep('fix', 'Measure the current state, and commit the baseline:', 'check', ...update)];

  // A loop measures one host, and that host must list descriptions.
  const failingModels = models.filter(({ findings }) => findings.some((finding) => isBlockingFinding(finding, limits)));
  const stamps = (failingModels.length > 0 ? failingModels : models).flatMap(
    ({ evaluation }) => evaluation?.stamp ?? [],
  );
  const loopStamp = stamps.find((stamp) => !stamp.descriptions_option);
  const isMeasured = models.some(({ evaluation }) => evaluation);
  const rewriteText = `${formatManualFix(result)} the descriptions of the failing skills rewritten and tested:`;
  const acceptText = 'Only if these queries may fail from now on, accept them into the baseline:';
  return [
    ...(loopStamp
      ? [
          createStep(
            'fix',
            rewriteText,
            'run-loop',
            skill_path,
            ...listLoopFilterFlags(result),
            '--write',
            ...listHostFlags(loopStamp),
            ...input,
          ),
        ]
      : []),
    ...(failingModels.length > 0
      ? [
          createStep(
            'accept',
            isMeasured ? acceptText : 'After you have updated the queries, measure them:',
            'check',
            ...update,
          ),
        ]
      : []),
  ];
}
