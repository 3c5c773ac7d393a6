import type { EvalCase, PriorMessage } from '../formats/eval-case.ts';
import { getCaseId } from '../formats/eval-case.ts';
import type { RunLabel } from '../formats/label.ts';
import type { RoutingSettings } from '../formats/routing-settings.ts';
import type { Skill } from '../skills/skill.ts';
import { hashJson } from '../util/hash.ts';
import type { CaseFileContents } from './case-files.ts';
import type { Hook } from './hook.ts';
import type { InstalledConfiguration } from './installed-configuration.ts';
import type { ProjectLocation } from './project-location.ts';
import type { StoppingRules } from './stopping-rules.ts';

export interface ModelChoice {
  model?: string;
  effort?: string;
}

/** The repository that was built for a fixture. Without it, the workspace has the same files and no repository. */
export interface FixtureGit {
  /** Contains `.git`, and the `.git` of each nested repository at its relative path. Workspaces get a copy. */
  directory: string;
  /** Whether it has a fixed branch and one commit with all files, instead of the project's state. */
  isClean: boolean;
  isLinkedWorktree: boolean;
  /** Files that were replaced, added or removed after the build, and that must not show as changes. */
  maskedPaths?: string[];
}

/** A private copy of the project files that the model may read. */
export interface FixtureSnapshot {
  sourceDirectory: string;
  copyDirectory: string;
  /** Relative paths with forward slashes. */
  files: string[];
  /** The files that a permission rule omits or a hook empties. They depend on the user's own settings. */
  restrictedFiles?: string[];
  /** Set if files have their contents only because these hooks are asked before each tool call. */
  toolHooks?: Hook[];
  hash: string;
  denyRules: string[];
  git?: FixtureGit;
  /** Whether the rules that selected `files`, other than git's ignore rules, allow `content` at `path`. */
  allowsVersion?(path: string, content: Buffer): boolean;
}

/** Everything that determines a run, other than its case. */
export interface EnvironmentSpec extends ModelChoice, StoppingRules {
  /** The skills under test. */
  targetSkills: Skill[];
  /** The other skills in the listing. Contains no copy of a target skill. */
  competitorSkills: Skill[];
  fixture?: FixtureSnapshot;
  /** Set if a row has `files`. */
  caseFiles?: CaseFileContents;
  /** Set by `--installed`. */
  installed?: InstalledConfiguration;
  /** Lowest precedence first. The host reads no routing setting of the project from disk, so a stored list can be run again. */
  routingSettings?: RoutingSettings[];
  /** The hooks that run. Removing a `PreToolUse` hook has no effect while `fixture.toolHooks` contains it. */
  hooks?: Hook[];
  /** Text that follows the project's own instructions. */
  instructions?: string;
  /** Text that the model sees as the output of a prompt hook. */
  hookText?: string;
  /** The conversation before every case. The `prior_messages` of a case follow it. */
  priorMessages?: PriorMessage[];
  /** Used for the plan, for messages and by hooks. Without hooks, no run depends on it. */
  project?: ProjectLocation;
}

/** The values are stored in cache keys and event logs, and they seed the simulated model. Do not change them. */
export const RUN_PURPOSE = {
  evaluation: 'eval',
  singleQuery: 'query',
  selection: 'choose',
  confirmation: 'final',
  competitorScreening: 'suspect',
  competitorRegression: 'theft',
  baselineRetest: 'confirm-old',
  currentRetest: 'confirm-new',
  baselineConfirmation: 'confirm-pass',
  newQueryRetest: 'confirm-added',
  release: 'release',
  coverage: 'coverage',
  diagnosis: 'diagnose',
  comparison: 'compare',
} as const;

export type RunPurpose = (typeof RUN_PURPOSE)[keyof typeof RUN_PURPOSE];

/** Identifies one run within an environment. */
export interface RunSpec {
  evalCase: EvalCase;
  /** The run continues while one of these is undecided. */
  labels: readonly RunLabel[];
  /** Part of the cache key, so that the runs that selected a candidate are never reused to confirm it. */
  purpose: RunPurpose;
  repeatIndex: number;
}

/** Increment it when the rules that decide a run change, so that runs cached under the old rules are not reused. */
export const RULES_VERSION = 2;

const labelHashes = new WeakMap<readonly RunLabel[], string>();

/** A collection has one implied label for each skill, and they share one `expected_other_skills` array. */
function hashRunLabels(labels: readonly RunLabel[]): string {
  const groups = Map.groupBy(
    labels,
    (label) => label.expected_other_skills ?? label.alternative_skills ?? label.should_trigger,
  );
  const texts = [...groups].map(([condition, group]) =>
    JSON.stringify([group[0]?.should_trigger, condition, group.map(({ skill }) => skill).sort()]),
  );
  return hashJson(texts.sort());
}

/** Returns every message that precedes the query of `evalCase`. */
export function listPriorMessages({ priorMessages = [] }: EnvironmentSpec, evalCase: EvalCase): PriorMessage[] {
  return [...priorMessages, ...(evalCase.prior_messages ?? [])];
}

export function getRunKey({ evalCase, labels, purpose, repeatIndex }: RunSpec): string {
  return hashJson([getCaseId(evalCase), purpose, repeatIndex, labelHashes.getOrInsertComputed(labels, hashRunLabels)]);
}

/** Gives each repeat of a query its own reproducible noise in the simulated model. */
export function getSimulationSeed({ purpose, repeatIndex }: RunSpec): string {
  return hashJson([purpose, repeatIndex]);
}
