import { hashLabels, hashVersion1Labels } from '../../eval-sets/labels.ts';
import type { CheckResult } from '../../formats/check.ts';
import { groupByCase } from '../../formats/eval-case.ts';
import { scoreSkills } from '../../statistics/scores.ts';
import { formatList } from '../../util/text/format.ts';
import { findFileChanges, listProjectChanges } from './changes.ts';
import type { CheckContext } from './check-context.ts';
import { createBaselineLookup, createFinding, findRemovedQueries, NOT_IN_BASELINE } from './diff.ts';
import { findChanges } from './entries.ts';
import { findNewDrops } from './host-front-matter.ts';
import type { CheckOptions } from './options.ts';
import type { ProjectState } from './project-state.ts';
import { findThresholdViolations, listChangedNames, sortFindings } from './status.ts';

/** Checks whether the baseline still describes the files. Starts no host. */
export function checkFrozen(
  { records, input, hostLabel, selectedHost, options: { models: modelNames = [] } }: CheckContext,
  options: CheckOptions,
  state: ProjectState,
  limits: CheckResult['limits'],
): Pick<CheckResult, 'status' | 'problems' | 'models'> {
  const { selection, queries } = input;
  const labelHashes = [hashLabels(queries), hashVersion1Labels(queries)];
  const problems = new Set<string>();
  const models = records.map((record) => {
    const changes = findChanges(record, selection);
    for (const problem of findNewDrops(selectedHost.adapter, selection.skills, record)) problems.add(problem);
    const getBaselinePass = createBaselineLookup(record.queries);
    const addedCases = groupByCase(queries.filter((query) => getBaselinePass(query) === undefined));
    const findings = [
      ...addedCases.map((labels) => createFinding('new', labels, NOT_IN_BASELINE)),
      ...findRemovedQueries(record.queries, input),
    ];
    // An untracked file, such as the output of a build step, is not part of a commit.
    const fileChanges = findFileChanges(record.project, state).filter(
      ({ isTracked, isInstruction }) => isTracked || isInstruction,
    );
    const modelCheck = {
      host: hostLabel,
      model: record.stamp.requested_model,
      changes,
      project_changes: listProjectChanges(record, state, fileChanges, options),
      findings: sortFindings(findings),
    };
    const hasSameLabels =
      labelHashes.includes(record.labels_hash) ||
      (record.skills.length > selection.skills.length && findings.length === 0);
    const changedNames = [...listChangedNames(modelCheck), ...(hasSameLabels ? [] : ['the eval set'])];
    if (changedNames.length > 0)
      problems.add(`A new measurement is required. Changed since the baseline: ${formatList(changedNames)}.`);
    else {
      const skills = record.skills.map(({ listed_as: name, description }) => ({ name, description }));
      for (const violation of findThresholdViolations(scoreSkills(skills, record.queries), limits))
        problems.add(violation);
    }
    return modelCheck;
  });
  // Only the host can resolve an alias such as `opus[1m]`, so its parts are matched.
  for (const model of modelNames)
    if (!records.some(({ stamp }) => model.split(/\W+/).every((part) => stamp.requested_model.includes(part))))
      problems.add(`A new measurement is required. The baseline has no results for --model ${model}.`);
  return { status: problems.size > 0 ? 'failed' : 'passed', problems: [...problems], models };
}
