import type { SkillChange } from '../../eval-sets/affected-queries.ts';
import type { BaselineRecord } from '../../formats/baseline.ts';
import type { HostEnvironment } from '../../runner/host.ts';
import { findHostListingIssues } from '../../session/host-listing.ts';
import { createRunMetadata } from '../../session/run-metadata.ts';
import type { Session } from '../../session/session.ts';
import { formatListedText } from '../../skills/listed-text.ts';
import type { Skill } from '../../skills/skill.ts';
import { compareText } from '../../util/collections.ts';
import { hashJson } from '../../util/hash.ts';
import { formatList } from '../../util/text/format.ts';
import type { Comparison } from './comparison.ts';
import { diffState, selectRecord } from './comparison.ts';
import type { Scope } from './scope.ts';
import { createFullScope, selectScope } from './scope.ts';

/** A difference in one of these keys can affect every query. */
const STAMP_KEY_NAMES = {
  requested_model: 'the model',
  effort: '--effort',
  host_options: '--host-option',
  instructions: '--instructions',
  hook_text: '--hook-text',
  after: '--after',
  hooks: '--hooks',
  installed: '--installed',
} as const;

/** Lists the skills and competitors whose entries the listing budget truncates, without personal ones. */
export function listTruncatedSkills({ selectedHost }: Comparison, { spec, preflight }: HostEnvironment): string[] {
  const entries = new Map(preflight.listing.map((entry) => [entry.name, entry]));
  const isOverBudget = (skill: Skill) =>
    findHostListingIssues(selectedHost.adapter, preflight, skill, entries.get(skill.listedName)).some(
      (issue) => issue.isOverBudget,
    );
  return [...spec.targetSkills, ...spec.competitorSkills.filter(({ isPrivate }) => !isPrivate)]
    .filter(isOverBudget)
    .map(({ listedName }) => listedName)
    .sort(compareText);
}

function findFullReason(
  session: Session,
  comparison: Comparison,
  environment: HostEnvironment,
  record: BaselineRecord,
) {
  const { options } = comparison;
  const stamp = createRunMetadata(session, environment, [], options);
  const changedNames = new Set([
    ...(Object.keys(STAMP_KEY_NAMES) as (keyof typeof STAMP_KEY_NAMES)[])
      .filter((key) => hashJson([stamp[key]]) !== hashJson([record.stamp[key]]))
      .map((key) => STAMP_KEY_NAMES[key]),
    ...(stamp.cli_version === record.stamp.cli_version
      ? []
      : [`the CLI (${record.stamp.cli_version} to ${stamp.cli_version})`]),
    ...diffState(comparison, record).project_changes.flatMap(({ type, name }) => (type === 'file' ? [] : name)),
  ]);
  if (changedNames.size > 0) return `${formatList([...changedNames])} changed`;
  if (stamp.installed) return 'the baseline does not record what --installed adds';
  return options.update && !record.project ? 'a baseline of version 1 does not record the project' : undefined;
}

/** An entry that the listing budget newly truncates, or no longer truncates, counts as changed. */
function listSkillChanges(comparison: Comparison, environment: HostEnvironment, record: BaselineRecord): SkillChange[] {
  const { skills, competitors } = comparison.input.selection;
  const oldTexts = new Map(
    [...record.skills, ...record.competitors].map((entry) => [entry.listed_as, formatListedText(entry)]),
  );
  const newTexts = new Map(
    [...skills, ...competitors].map(({ listedName, routing }) => [listedName, formatListedText(routing)]),
  );
  const editedNames = new Set(diffState(comparison, record).changes.map(({ skill }) => skill));
  // Version 1 does not record truncation, but an unchanged listing has the same.
  const truncatedNames = new Set(
    record.project || editedNames.size > 0 ? listTruncatedSkills(comparison, environment) : [],
  );
  return Array.from(
    editedNames.union(truncatedNames.symmetricDifference(new Set(record.truncated_skills))),
    (skill) => ({
      skill,
      oldText: oldTexts.get(skill),
      newText: newTexts.get(skill),
    }),
  );
}

/** Returns the queries that `--changed` measures on the model of `environment`. */
export function selectModelScope(session: Session, comparison: Comparison, environment: HostEnvironment): Scope {
  const { queries } = comparison.input;
  const { model } = environment.preflight;
  const record = selectRecord(comparison, model);
  if (!record) return createFullScope(queries, `the baseline has no results for ${model}`);
  const fullReason = findFullReason(session, comparison, environment, record);
  if (fullReason) return createFullScope(queries, fullReason);
  return selectScope({
    queries,
    rows: record.queries,
    changes: listSkillChanges(comparison, environment, record),
    changedPaths: diffState(comparison, record).fileChanges.map(({ path }) => path),
    isUpdate: comparison.options.update,
  });
}
