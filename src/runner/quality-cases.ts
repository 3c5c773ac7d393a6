import type { Usage } from '../formats/evaluation.ts';
import type { CaseRun } from '../formats/release.ts';
import type { Skill } from '../skills/skill.ts';
import type { FileTree } from '../util/file-tree.ts';

/** Discovers, validates and executes the cases that test what a skill does after it has triggered. */
export interface QualityCaseEngine {
  /** Returns the suites of the skill and of its plugin that contain at least one case. */
  findSuites(skill: Skill, files: SkillFiles, readDirectory: DirectoryReader): Promise<QualitySuite[]>;
  /** Throws a `UserError` if the suite needs a permission that the user has not granted. Starts no process. */
  validatePermissions(suite: QualitySuite, permissions: QualityCasePermissions): void;
  /** Throws a `UserError` if the host cannot load every case. Consumes no tokens. */
  validateSuite(suite: QualitySuite): Promise<void>;
  /** Hashes every input of a run other than its case and its repeat index. Selects the cache file. */
  getFingerprint(suite: QualitySuite, options: QualityCaseOptions, hostIdentity: HostIdentity): string;
  /** Executes and grades one run, on a private copy of the suite. */
  runCase(suite: QualitySuite, qualityCase: QualityCase, options: QualityCaseOptions): Promise<QualityCaseOutcome>;
  /** Returns the command that runs one case of a suite whose `files` have been written to `suiteDirectory`. */
  buildReplayCommand(
    suiteDirectory: string,
    qualityCase: QualityCase,
    models: { model?: string; judgeModel?: string },
  ): string[];
}

export interface SkillFiles {
  /** The files that go into the package. */
  packageFiles: FileTree;
  /** Also contains the tests and their inputs. */
  allFiles: FileTree;
}

/** Reads `directory` without its secrets and ignored files. `evalsDirectory` is relative to it, and is always read. */
export type DirectoryReader = (directory: string, evalsDirectory: string) => Promise<FileTree>;

export interface HostIdentity {
  hostVersion: string;
  /** The model name with aliases resolved. */
  model: string;
}

/** Without any permission, a case may only read its own workspace and call mocks. */
export interface QualityCasePermissions {
  allowTools?: string[];
  allowScripts?: boolean;
  allowRealServers?: boolean;
}

export interface QualityCaseOptions extends QualityCasePermissions {
  judgeModel?: string;
}

export interface QualitySuite {
  /** The user's directory that contains `evalsDirectory`. */
  sourceDirectory: string;
  evalsDirectory: string;
  /** The package files and the cases, in the layout that the host requires. */
  files: FileTree;
  /** The names by which a case can invoke the skill. */
  skillNames: string[];
  cases: QualityCase[];
}

export interface QualityCase {
  name: string;
  /** The path in `QualitySuite.files` that defines the case. Part of the cache key. */
  file: string;
  runCount: number;
}

/** The value that the run cache stores. `run.passed` is null if the run could not be graded. */
export interface GradedRun {
  prompt: string;
  run: CaseRun;
}

export interface QualityCaseOutcome {
  value: GradedRun;
  usage: Usage;
}

/** The `runCount` of a case whose file sets none. */
export const DEFAULT_CASE_RUN_COUNT = 3;
export const ESTIMATED_CASE_RUN_COST_USD = 0.25;
