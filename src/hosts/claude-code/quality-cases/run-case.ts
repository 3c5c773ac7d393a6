import { z } from 'zod';
import { createEmptyCaseRun } from '../../../formats/empty-case-run.ts';
import type { CaseRun } from '../../../formats/release.ts';
import type { QualityCase, QualityCaseOutcome, QualitySuite } from '../../../runner/quality-cases.ts';
import { redactCredentials } from '../connection.ts';
import { getResultUsage } from '../protocol.ts';
import { getCalledSkillName } from '../tools.ts';
import type { CaseReport, PluginEvalContext } from './plugin-eval.ts';
import { caseReportSchema, createRunDirectory, executePluginEval } from './plugin-eval.ts';
import type { Trace } from './trace.ts';
import { countToolCalls, readTrace } from './trace.ts';

const MAX_REPLY_LENGTH = 4000;
const MAX_TOOL_INPUT_LENGTH = 300;
const GRADER_ERROR = /^grader threw|has nothing to check/;

/** The CLI also grades a run that failed, and applies a grader that has no input, and it can report both as passed. */
function findUngradedReason({ graders, arms }: CaseReport, { availableTools }: Trace): string | undefined {
  const [run] = arms.with;
  if (run.error && /not logged in/i.test(run.error))
    return `${run.error}. \`claude plugin eval\` needs a login or a key in the environment; it does not use apiKeyHelper`;
  if (run.error && !/maximum number of turns/i.test(run.error)) return run.error;
  const erroredGrader = run.graders.find(({ explanation }) => GRADER_ERROR.test(explanation));
  if (erroredGrader) return `${erroredGrader.name}: ${erroredGrader.explanation}`;
  const vacuousGrader = graders.find(
    ({ type, config }) => type === 'tool_used' && !availableTools.includes(config.tool ?? ''),
  );
  if (vacuousGrader)
    return `the grader ${vacuousGrader.name} counts calls of ${vacuousGrader.config.tool}, which the run does not have, so it tests nothing. The available tools are ${availableTools.join(', ')}`;
  return run.passed && run.graders.length === 0 ? 'no grader evaluated the run' : undefined;
}

/** `forge` sends this text to the model that repairs the skill, so rewording it changes that request. */
function formatFailureReason(graders: CaseRun['graders']): string {
  const reasons = graders.filter(({ passed }) => !passed).map(({ name, explanation }) => `${name}: ${explanation}`);
  return reasons.join('; ') || 'a mock ended the run';
}

function hasLoadedSkill(prompt: string, { toolCalls }: Trace, { skillNames }: QualitySuite): boolean {
  const slashCommand = /^\/(\S+)/.exec(prompt)?.[1];
  const calledNames = toolCalls.filter(({ isError }) => !isError).map(getCalledSkillName);
  return [slashCommand, ...calledNames].some((name) => name !== undefined && skillNames.includes(name));
}

export async function runCase(
  context: PluginEvalContext,
  suite: QualitySuite,
  { file }: QualityCase,
  caseFlags: string[],
): Promise<QualityCaseOutcome> {
  await using runDirectory = createRunDirectory(context);
  const removeRunPath = (text: string) => text.replaceAll(runDirectory.path, '');
  const sanitizeError = (text: string) => redactCredentials(removeRunPath(text), context.connection);

  const flags = ['--runs=1', '--keep-temp', ...caseFlags];
  const { report, stderrText } = await executePluginEval(context, runDirectory.path, suite, file, flags);
  const caseReport = z.tuple([caseReportSchema]).safeParse(report.cases).data?.[0];
  if (!caseReport) {
    const reason = `claude plugin eval did not run the case exactly once: ${sanitizeError(stderrText.slice(-300))}`;
    const usage = { ...getResultUsage(), cost_usd: report.costUsd };
    return { value: { prompt: '', run: createEmptyCaseRun(null, reason) }, usage };
  }

  const [runReport] = caseReport.arms.with;
  runReport.error &&= sanitizeError(runReport.error);
  for (const grader of runReport.graders)
    if (GRADER_ERROR.test(grader.explanation)) grader.explanation = sanitizeError(grader.explanation);
  const { passed, error, graders, mocks, tracePath } = runReport;
  const prompt = caseReport.promptMarkdown;
  const trace = readTrace(tracePath);
  const ungradedReason = findUngradedReason(caseReport, trace);
  const run: CaseRun = {
    passed: ungradedReason ? null : passed && !error,
    reason: ungradedReason ?? error ?? (passed ? undefined : formatFailureReason(graders)),
    graders,
    reply: trace.reply.slice(0, MAX_REPLY_LENGTH),
    trail: trace.toolCalls.map(({ turn, name, input }) => ({
      turn,
      tool: name,
      detail: removeRunPath(JSON.stringify(input)).slice(0, MAX_TOOL_INPUT_LENGTH),
    })),
    model: trace.model,
    used_skill: hasLoadedSkill(prompt, trace, suite),
    ...countToolCalls(trace, mocks?.calls.errors ?? 0, suite.files),
  };
  return { value: { prompt, run }, usage: { cost_usd: report.costUsd, tokens: trace.tokens } };
}
