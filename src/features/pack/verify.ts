import { mkdtempDisposableSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { RunPlan } from '../../formats/evaluation.ts';
import type { StaticProblem, Thresholds, Verification } from '../../formats/release.ts';
import { requireService } from '../../runner/host.ts';
import type { HostIdentity, QualityCaseEngine, QualitySuite } from '../../runner/quality-cases.ts';
import { RUN_PURPOSE } from '../../runner/run-spec.ts';
import { prepareModelEvaluations } from '../../session/evaluation.ts';
import { addQualityRuns, createEmptyPlan } from '../../session/plan-extensions.ts';
import type { Session } from '../../session/session.ts';
import { getCacheDirectory } from '../../session/session.ts';
import { SKILL_FILE } from '../../skills/directories.ts';
import type { Skill } from '../../skills/skill.ts';
import { UserError } from '../../util/errors.ts';
import type { FileTree } from '../../util/file-tree.ts';
import { decodeText, hashFiles, writeFileTree } from '../../util/file-tree.ts';
import { isInside, toDisplayPath, toRelativePath } from '../../util/paths.ts';
import { formatCount } from '../../util/text/format.ts';
import { inspect } from '../inspect/index.ts';
import type { ReleaseCandidate } from './candidate.ts';
import type { ContentsOptions } from './contents.ts';
import { PROMPTFOO_CONFIG_FILE, readContents } from './contents.ts';
import type { ResolvedPackOptions } from './options.ts';
import { DEFAULT_THRESHOLDS } from './options.ts';
import { RESERVED_PATH, validatePackageTarget } from './package-target.ts';
import { runPromptfoo, validatePromptfoo } from './promptfoo.ts';
import type { VerificationData } from './release-checks.ts';
import { evaluateReleaseChecks } from './release-checks.ts';
import { listSuiteRuns, runSuite } from './run-suite.ts';
import { checkFiles } from './static-checks.ts';

export interface VerifiedPackage {
  verification: Verification;
  /** The bytes to which `verification` applies. */
  packageFiles: FileTree;
  suites: QualitySuite[];
  isSimulated: boolean;
}

/** The inputs of the checks that consume tokens. */
interface TestInputs {
  engine: QualityCaseEngine;
  suites: QualitySuite[];
  allFiles: FileTree;
  hostIdentity: HostIdentity;
}

type TestResults = Pick<VerificationData, 'triggers' | 'cases' | 'skipReasons'>;

const STATIC_FAILURE_REASON = 'the static checks failed';

export function getQualityCaseEngine({ adapter, host }: Session): QualityCaseEngine {
  return requireService(adapter, host.qualityCases, 'the quality cases that pack and forge run');
}

function validatePackageFiles(skill: Skill, packageFiles: FileTree): void {
  const reservedPath = packageFiles.keys().find((path) => RESERVED_PATH.test(path));
  if (reservedPath)
    throw new UserError(
      `${toDisplayPath(join(skill.directory, reservedPath))}: this path is reserved for the verification record. Rename the file.`,
    );
  const skillFile = toDisplayPath(skill.file);
  if (!packageFiles.has(SKILL_FILE))
    throw new UserError(`${skillFile}: this link points outside the package. Replace it with the file.`);
  if (decodeText(packageFiles.get(SKILL_FILE)) !== skill.source)
    throw new UserError(`${skillFile}: the file changed while it was being read. Run the command again.`);
}

/** Throws if a file of a case cannot be read safely, because the suite would otherwise run without it. */
async function readSuiteFiles(directory: string, options: Required<ContentsOptions>): Promise<FileTree> {
  const { allFiles, problems } = await readContents(directory, options);
  const problem = problems.find(({ file }) => isInside(options.evalsDirectory, file));
  if (problem) throw new UserError(`${toDisplayPath(join(directory, problem.file))}: ${problem.message}`);
  return allFiles;
}

/** Inspects the listing of the package files alone, as a user would install them. */
async function inspectPackage(
  { temporaryDirectory, signal, options, addNote }: Session,
  { skill, evalInput }: ReleaseCandidate,
  packageFiles: FileTree,
): Promise<{ listingProblems: StaticProblem[]; hostIdentity: HostIdentity }> {
  using parentDirectory = mkdtempDisposableSync(join(temporaryDirectory, 'i'));
  const skillPath = writeFileTree(join(parentDirectory.path, skill.directoryName), packageFiles);
  const { findings, stamp } = await inspect({
    skillPath,
    model: options.model,
    claudePath: options.claudePath,
    signal,
  });
  const listingProblems: StaticProblem[] = [];
  for (const { severity, kind, line, message, ...finding } of findings) {
    const file = toRelativePath(skillPath, resolve(finding.file));
    const isHiddenByDesign = kind === 'hidden' && !evalInput;
    if (severity === 'problem' && !isHiddenByDesign) listingProblems.push({ kind: 'listing', file, line, message });
    if (kind === 'spec' || kind === 'look-alike-key') addNote(`${file}, line ${line}: ${message}`);
  }
  return { listingProblems, hostIdentity: { hostVersion: stamp.cli_version, model: stamp.model } };
}

function getQualitySkipReason({ isSimulated }: Session, thresholds: Thresholds, suiteCount: number) {
  // A threshold that only quality cases can meet fails when there are none. It is not skipped.
  const requiresCases = Object.keys(thresholds).some((key) => !(key in DEFAULT_THRESHOLDS));
  if (suiteCount === 0 && !requiresCases) return 'the skill has no quality suite';
  if (isSimulated) return 'the simulated model cannot follow a skill, so its answers and tool calls are unverified';
  return undefined;
}

/** Validates the quality suites and emits the plan. `execute` runs the queries, the suites and promptfoo, in that order. */
async function prepareTests(
  session: Session,
  { skill, thresholds, evalInput }: ReleaseCandidate,
  { engine, suites, allFiles, hostIdentity }: TestInputs,
  options: ResolvedPackOptions,
): Promise<{ plan: RunPlan; execute(): Promise<TestResults> }> {
  const configFiles = [...allFiles.keys()].filter((path) => PROMPTFOO_CONFIG_FILE.test(path));
  const skipReasons: TestResults['skipReasons'] = {
    quality: getQualitySkipReason(session, thresholds, suites.length + configFiles.length),
  };
  if (!skipReasons.quality) {
    for (const suite of suites) engine.validatePermissions(suite, options);
    for (const file of configFiles)
      await validatePromptfoo(session, toDisplayPath(join(skill.directory, file)), options);
    for (const suite of suites) await engine.validateSuite(suite);
  }

  // A separate purpose excludes the cached runs that selected the description, whose scores are biased upward.
  const [evaluation] = evalInput
    ? await prepareModelEvaluations(session, evalInput, { ...options, purpose: RUN_PURPOSE.release })
    : [];
  if (!evalInput) skipReasons.triggers = 'with disable-model-invocation, only the user can invoke the skill';
  const cacheKeys = skipReasons.quality
    ? []
    : suites.flatMap((suite) => listSuiteRuns(engine, suite, options, hostIdentity));
  const cachedCount = cacheKeys.filter((key) => session.executor.getCachedValue(key) !== undefined).length;
  const triggerPlan = evaluation?.plan ?? createEmptyPlan(session, [skill.listedName]);
  const plan = addQualityRuns(triggerPlan, cacheKeys.length - cachedCount, cachedCount);
  session.emitEvent({ type: 'plan', ...plan });

  async function execute(): Promise<TestResults> {
    const triggers = (await evaluation?.execute())?.result;
    if (triggers?.summary.errored) skipReasons.quality ??= 'the trigger queries did not finish';
    const cases: TestResults['cases'] = [];
    if (skipReasons.quality) return { triggers, cases, skipReasons };
    for (const suite of suites) cases.push(...(await runSuite(session, engine, suite, options, hostIdentity)));
    for (const file of configFiles) cases.push(...(await runPromptfoo(session, allFiles, file, options)));
    return { triggers, cases, skipReasons };
  }
  return { plan, execute };
}

/** Reads the skill's files once, and runs the checks that consume no tokens on those bytes. */
async function runStaticChecks(session: Session, candidate: ReleaseCandidate, options: ResolvedPackOptions) {
  const { temporaryDirectory, isSimulated } = session;
  const { skill, manifest, evalInput, isGenerated = false } = candidate;
  const engine = getQualityCaseEngine(session);
  const excludedPaths = [getCacheDirectory(options), ...(evalInput?.files ?? [])];
  const contents = await readContents(skill.directory, { temporaryDirectory, excludedPaths, isGenerated });
  const { packageFiles, allFiles, omittedPaths } = contents;
  validatePackageFiles(skill, packageFiles);
  // Hashed before any check, so that `writePackage` detects a snapshot that a quality case has modified.
  const fileHashes = hashFiles(packageFiles);
  const suites = await engine.findSuites(skill, contents, (directory, evalsDirectory) =>
    readSuiteFiles(directory, { temporaryDirectory, excludedPaths, evalsDirectory, isGenerated }),
  );

  const { listingProblems, hostIdentity } = await inspectPackage(session, candidate, packageFiles);
  const problems = [...listingProblems, ...checkFiles(contents, manifest)];
  const message = `${packageFiles.size} to pack, with ${formatCount(problems.length, 'problem')}`;
  session.emitEvent({ type: 'step', name: 'Files', message });
  // A repair can still change the SKILL.md of a generated skill, so `writePackage` compares that file.
  if (problems.length === 0 && !isSimulated)
    validatePackageTarget(candidate, packageFiles, options, isGenerated ? [SKILL_FILE] : []);
  return { engine, suites, allFiles, hostIdentity, problems, packageFiles, fileHashes, omittedPaths };
}

/** Returns the plan of `verifyCandidate`. Throws if a static check fails, because no run would then start. */
export async function planVerification(
  session: Session,
  candidate: ReleaseCandidate,
  options: ResolvedPackOptions,
): Promise<RunPlan> {
  const { problems, ...testInputs } = await runStaticChecks(session, candidate, options);
  const problemLines = problems.map(
    ({ file, line, message }) => `${toDisplayPath(join(candidate.skill.directory, file))}, line ${line}: ${message}`,
  );
  if (problems.length > 0) throw new UserError(`The static checks failed:\n${problemLines.join('\n')}`);
  return (await prepareTests(session, candidate, testInputs, options)).plan;
}

/** Runs the release checks. The checks that consume tokens run only if the static checks pass. */
export async function verifyCandidate(
  session: Session,
  candidate: ReleaseCandidate,
  options: ResolvedPackOptions,
): Promise<VerifiedPackage> {
  const { isSimulated } = session;
  const { thresholds } = candidate;
  const { problems, packageFiles, fileHashes, omittedPaths, ...testInputs } = await runStaticChecks(
    session,
    candidate,
    options,
  );
  const { suites, hostIdentity } = testInputs;
  const { triggers, cases, skipReasons }: TestResults =
    problems.length > 0
      ? { cases: [], skipReasons: { triggers: STATIC_FAILURE_REASON, quality: STATIC_FAILURE_REASON } }
      : await (await prepareTests(session, candidate, testInputs, options)).execute();
  const verification = {
    ...evaluateReleaseChecks({ problems, triggers, cases, thresholds, skipReasons, isSimulated }),
    ...{ thresholds, problems, triggers, cases },
    files: fileHashes,
    left_out: omittedPaths,
    cli_version: hostIdentity.hostVersion,
  };
  return { verification, packageFiles, suites, isSimulated };
}
