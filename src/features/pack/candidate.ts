import type { Thresholds } from '../../formats/release.ts';
import type { EvalInput } from '../../session/evaluation.ts';
import { readQueries, requireSingleSkill, resolveSkillSelection } from '../../session/skill-selection.ts';
import type { Skill } from '../../skills/skill.ts';
import { UserError } from '../../util/errors.ts';
import { toDisplayPath } from '../../util/paths.ts';
import type { Manifest } from './manifest.ts';
import { readManifest, resolveVersion } from './manifest.ts';
import type { PackOptions, ResolvedPackOptions } from './options.ts';
import { DEFAULT_THRESHOLDS } from './options.ts';

/** A skill with the version, thresholds and queries of its release. */
export interface ReleaseCandidate {
  skill: Skill;
  version: string;
  manifest: Manifest;
  thresholds: Thresholds;
  /** Absent for a skill with `disable-model-invocation`, which cannot trigger. */
  evalInput?: EvalInput;
  /** The number of times that `forge` repaired the skill. */
  repairCount?: number;
  /** Whether `forge` wrote the skill's directory. */
  isGenerated?: boolean;
}

const PACKAGE_NAME = /^[\p{L}\p{N}][\p{L}\p{N}_. -]*$/u;

function resolveThresholds(manifest: Manifest, { minPrecision, minRecall, minPassRate }: PackOptions): Thresholds {
  const thresholds = { ...DEFAULT_THRESHOLDS, ...manifest.quality_gate };
  return {
    ...thresholds,
    min_precision: minPrecision ?? thresholds.min_precision,
    min_recall: minRecall ?? thresholds.min_recall,
    min_pass_rate: minPassRate ?? thresholds.min_pass_rate,
  };
}

export function readCandidate(options: ResolvedPackOptions): ReleaseCandidate {
  // The package contains the description in SKILL.md, so no other description may be measured.
  const selection = resolveSkillSelection({ ...options, description: undefined });
  const skill = requireSingleSkill(selection.skills, options.skillPath, 'pack');
  if (!PACKAGE_NAME.test(skill.directoryName))
    throw new UserError(
      `${toDisplayPath(skill.directory)}: the directory name is not a valid package name. Use letters, digits and dashes.`,
    );
  const manifest = readManifest(skill);
  const version = resolveVersion(skill, manifest, options.packageVersion);
  const candidate = { skill, version, manifest, thresholds: resolveThresholds(manifest, options) };
  if (skill.routing['disable-model-invocation']) return candidate;

  const evalInput = { selection: { ...selection, usesCleanTree: true }, ...readQueries(selection, options) };
  const missingLabel = [true, false].find((label) => evalInput.queries.every((row) => row.should_trigger !== label));
  if (missingLabel !== undefined)
    throw new UserError(
      `${evalInput.files.join(', ')}: no query has should_trigger: ${missingLabel}, but precision and recall need both labels. Generate queries with skill-trigger suggest.`,
    );
  return { ...candidate, evalInput };
}
