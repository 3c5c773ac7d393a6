import type { CheckResult, ModelCheck } from '../formats/check.ts';
import type { Diagnosis } from '../formats/diagnosis.ts';
import type { EvalCase } from '../formats/eval-case.ts';
import { getLabelKey, pickCase } from '../formats/eval-case.ts';
import type { QueryResult, RunMetadata } from '../formats/evaluation.ts';
import { formatRequestedModel } from '../formats/hosts.ts';
import type { ReleaseResult } from '../formats/release.ts';
import type { SavedResult } from '../formats/select.ts';
import { getLastResults, isBlockingFinding, listVerifications } from '../formats/select.ts';
import type { VariantResult } from '../formats/variant-comparison.ts';
import { formatFinding } from './messages/check.ts';

/** The result of one query, in the terms of a test runner. */
export interface TestCase extends EvalCase {
  skill: string;
  should_trigger: boolean;
  /** `tolerated`: the query failed, but it does not fail the command. */
  status: 'passed' | 'failed' | 'error' | 'tolerated';
  message: string;
  seconds: number;
}

export interface TestSuite {
  name: string;
  isSimulated: boolean;
  cases: TestCase[];
}

/** The results of skill-creator have only the required fields. */
type ResultRow = Pick<QueryResult, 'query' | 'skill' | 'should_trigger' | 'pass' | 'triggers' | 'runs'> &
  Partial<Pick<QueryResult, 'reason' | 'run_details'>>;

function createTestCase(row: ResultRow): TestCase {
  const { skill, should_trigger, pass, triggers, runs, reason, run_details = [] } = row;
  return {
    ...pickCase(row),
    skill,
    should_trigger,
    status: pass === null ? 'error' : pass ? 'passed' : 'failed',
    message: `Triggered in ${triggers} of ${runs} runs${reason ? `: ${reason}` : ''}.`,
    seconds: run_details.reduce((sum, run) => sum + run.seconds, 0),
  };
}

function createTestSuite(metadata: RunMetadata, rows: ResultRow[]): TestSuite {
  return { name: formatRequestedModel(metadata), isSimulated: metadata.simulated, cases: rows.map(createTestCase) };
}

function createCreatorSuite(skill: string, rows: Omit<ResultRow, 'skill'>[]): TestSuite {
  return { name: 'skill-creator', isSimulated: false, cases: rows.map((row) => createTestCase({ ...row, skill })) };
}

/** In `check`, a failed query fails its test case only if it has a blocking finding. */
function buildCheckSuites({ evaluation, findings }: ModelCheck, limits: CheckResult['limits']): TestSuite[] {
  if (!evaluation) return [];
  const findingsByLabel = Map.groupBy(findings, getLabelKey);
  const suite = createTestSuite(evaluation.stamp, evaluation.results);
  const cases = suite.cases.map((testCase): TestCase => {
    if (testCase.status === 'passed') return testCase;
    const caseFindings = findingsByLabel.get(getLabelKey(testCase)) ?? [];
    const finding =
      caseFindings.find((candidate) => isBlockingFinding(candidate, limits) || candidate.kind === 'unmeasured') ??
      caseFindings[0];
    if (!finding) return { ...testCase, status: 'tolerated' };
    return {
      ...testCase,
      status: finding.kind === 'unmeasured' ? 'error' : isBlockingFinding(finding, limits) ? 'failed' : 'tolerated',
      message: `${finding.kind}: ${formatFinding(finding)}`,
    };
  });
  return [{ ...suite, cases }];
}

function tolerateFailures(suite: TestSuite): TestSuite {
  const cases = suite.cases.map(
    (testCase): TestCase => (testCase.status === 'failed' ? { ...testCase, status: 'tolerated' } : testCase),
  );
  return { ...suite, cases };
}

/** In `pack` and `forge`, failed queries are tolerated if precision and recall meet their thresholds. */
function buildReleaseSuites(result: ReleaseResult): TestSuite[] {
  const verification = listVerifications(result).at(-1);
  if (!verification?.triggers) return [];
  const meetsThresholds = verification.checks.every(
    ({ name, status }) => !['precision', 'recall'].includes(name) || status === 'passed',
  );
  const suite = createTestSuite(verification.triggers.stamp, verification.triggers.results);
  return [meetsThresholds ? tolerateFailures(suite) : suite];
}

/** A cause that needed no runs has no query, so it is a failed test case of its own. */
function buildDiagnosisSuite({ skill_name: skill, queries, causes, stamp }: Diagnosis): TestSuite {
  const subjects = queries.length > 0 ? queries : [{ query: 'The listing entry', status: 'explained' as const }];
  const cases = subjects.map(({ status, ...evalCase }): TestCase => {
    const ownCauses = causes.filter((cause) => queries.length === 0 || cause.queries.includes(evalCase.query));
    return {
      ...pickCase(evalCase),
      skill,
      should_trigger: true,
      status: status === 'triggers' ? 'passed' : status === 'stopped' ? 'error' : 'failed',
      message: ownCauses.map(({ explanation }) => explanation).join(' ') || 'No cause was confirmed.',
      seconds: 0,
    };
  });
  return { name: stamp.requested_model, isSimulated: stamp.simulated, cases };
}

/** In `compare`, a failed query fails its test case only in a variant that is worse. */
function buildVariantSuite({ name, stamp, results, verdict }: VariantResult): TestSuite {
  const suite = { ...createTestSuite(stamp, results), name };
  return verdict === 'worse' ? suite : tolerateFailures(suite);
}

/** Returns one suite for each model or variant in `result`. */
export function buildTestSuites(result: SavedResult): TestSuite[] {
  switch (result.format) {
    case 'skill-trigger/eval':
      return [createTestSuite(result.stamp, result.results)];
    case 'skill-trigger/comparison':
      return result.models.flatMap(buildTestSuites);
    case 'skill-trigger/loop':
      return [createTestSuite(result.stamp, getLastResults(result))];
    case 'skill-trigger/check':
      return result.models.flatMap((model) => buildCheckSuites(model, result.limits));
    case 'skill-trigger/diagnosis':
      return [buildDiagnosisSuite(result)];
    case 'skill-trigger/variant-comparison':
      return result.variants.map(buildVariantSuite);
    case 'skill-trigger/pack':
    case 'skill-trigger/forge':
      return buildReleaseSuites(result);
    case 'skill-creator/eval':
      return [createCreatorSuite(result.skill_name, result.results)];
    case 'skill-creator/loop': {
      const best = result.history.find(({ description }) => description === result.best_description);
      return [createCreatorSuite('the skill', [...(best?.train_results ?? []), ...(best?.test_results ?? [])])];
    }
  }
}
