import { OUTPUT_MARK } from '../formats/output-mark.ts';
import { redactResult } from '../formats/redact.ts';
import type { SavedResult } from '../formats/select.ts';
import { createTemplateRenderer } from '../util/templates.ts';
import { toSingleLine } from '../util/text/sanitize.ts';
import { formatCaseTitle } from './messages/conversation.ts';
import { formatExpectation, formatSkillName } from './messages/evaluation.ts';
import { listReleaseProblems } from './messages/release.ts';
import type { TestCase, TestSuite } from './test-cases.ts';
import { buildTestSuites } from './test-cases.ts';

const renderTemplate = createTemplateRenderer('xml', { autoTrim: [false, 'nl'] });

interface JunitCase extends Pick<TestCase, 'status' | 'message' | 'seconds'> {
  name: string;
  classname: string;
}

interface JunitSuite {
  name: string;
  cases: JunitCase[];
}

/** Removes the characters that XML 1.0 forbids. The template escapes markup. */
function sanitizeXmlText(text: string): string {
  return toSingleLine(text).replace(/[\ufffe\uffff]/g, '\ufffd');
}

function getCommandStatus(result: SavedResult): Pick<TestCase, 'status' | 'message'> | undefined {
  if (result.format === 'skill-trigger/check') return { status: result.status, message: result.problems.join(' ') };
  if (result.format === 'skill-trigger/loop' && ['stopped', 'running'].includes(result.exit_reason))
    return { status: 'error', message: result.stopped ?? 'The loop has not ended.' };
  if (result.format === 'skill-trigger/pack' || result.format === 'skill-trigger/forge')
    return { status: result.status, message: listReleaseProblems(result).join(' ') };
  return undefined;
}

/** A command can fail without a failed query, for example on `--min-recall`, so its status is a test case too. */
function buildCommandSuites(result: SavedResult): JunitSuite[] {
  const commandStatus = getCommandStatus(result);
  if (!commandStatus) return [];
  const { status, message } = commandStatus;
  const testCase = {
    name: 'result',
    classname: 'skill-trigger',
    status,
    message: sanitizeXmlText(message),
    seconds: 0,
  };
  return [{ name: 'skill-trigger', cases: [testCase] }];
}

function toJunitSuite({ name, isSimulated, cases }: TestSuite): JunitSuite {
  return {
    name: sanitizeXmlText(isSimulated ? `${name} (simulated)` : name),
    cases: cases.map(({ skill, should_trigger, status, message, seconds, ...evalCase }) => ({
      name: sanitizeXmlText(`${formatExpectation(should_trigger)}: ${formatCaseTitle(evalCase)}`),
      classname: sanitizeXmlText(formatSkillName(skill)),
      status,
      message: sanitizeXmlText(message),
      seconds,
    })),
  };
}

function computeTotals(cases: JunitCase[]) {
  const countStatus = (status: TestCase['status']) => cases.filter((testCase) => testCase.status === status).length;
  return {
    tests: cases.length,
    failures: countStatus('failed'),
    errors: countStatus('error'),
    skipped: countStatus('tolerated'),
    time: cases.reduce((sum, { seconds }) => sum + seconds, 0).toFixed(3),
  };
}

export function renderJunit(rawResult: SavedResult): string {
  const result = redactResult(rawResult);
  const suites = [...buildTestSuites(result).map(toJunitSuite), ...buildCommandSuites(result)];
  return renderTemplate('junit', {
    outputMark: OUTPUT_MARK,
    totals: computeTotals(suites.flatMap(({ cases }) => cases)),
    suites: suites.map((suite) => ({ ...suite, totals: computeTotals(suite.cases) })),
  });
}
