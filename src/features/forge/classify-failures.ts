import type { QueryResult } from '../../formats/evaluation.ts';
import type { CaseResult, CaseRun, FailureKind, StaticProblem, Verification } from '../../formats/release.ts';
import { renderFailures } from '../../reporters/markdown/failures.ts';
import {
  escapeMarkdown,
  formatCodeBlock,
  formatInlineCode,
  joinBlocks,
  MARKDOWN_MARK,
} from '../../reporters/markdown/syntax.ts';
import { formatToolCalls } from '../../reporters/messages/evaluation.ts';
import { formatSnakeCase } from '../../reporters/messages/release.ts';
import { formatCommand } from '../../util/text/shell-quote.ts';
import { GRADER_NAMES } from '../pack/index.ts';
import type { RepairInput } from './requests.ts';
import type { Scenario } from './scenarios.ts';
import { SCENARIO_KINDS } from './scenarios.ts';

/** The inputs of the commands that reproduce a failure. */
export interface ReplayContext {
  skillPath: string;
  isSimulated: boolean;
  triggerArguments: string[];
  /** The keys are case names. */
  caseCommands: Map<string, string[]>;
}

export interface ClassifiedFailure {
  repairInput: RepairInput;
  replayMarkdown: string;
}

const FAILURE_KIND_BY_PROBLEM: Partial<Record<StaticProblem['kind'], FailureKind>> = {
  'absolute-claim': 'unsupported_claim',
  'no-confirmation': 'missing_confirmation',
};
const TOOL_ERROR_REASON = 'a tool was called that does not exist, or with input that breaks its schema';

export function isTriggerFailure(kind: FailureKind): boolean {
  return kind === 'missed_trigger' || kind === 'false_trigger';
}

function getFailureKind(caseName: string, { graders }: CaseRun): FailureKind {
  const hasFailed = (prefix: string) => graders.some(({ name, passed }) => !passed && name.startsWith(prefix));
  if (hasFailed(GRADER_NAMES.confirmation)) return 'missing_confirmation';
  const hasWrongContent = ['status', 'expected', GRADER_NAMES.claims].some(hasFailed);
  if (caseName.startsWith(SCENARIO_KINDS.toolFailure) && hasWrongContent && !hasFailed(GRADER_NAMES.contract))
    return 'unhandled_partial_failure';
  return hasFailed(GRADER_NAMES.claims) ? 'unsupported_claim' : 'broken_contract';
}

function createFailure(repairInput: RepairInput, replayCommand: string[]): ClassifiedFailure {
  const { kind, subject, reason, request, expected, tools_called, reply } = repairInput;
  const sections = Object.entries({ Request: request, Expected: expected, 'Tools called': tools_called, Reply: reply });
  const replayMarkdown = joinBlocks(
    MARKDOWN_MARK,
    `# ${formatInlineCode(subject)}: ${formatSnakeCase(kind)}`,
    escapeMarkdown(reason),
    ...sections.flatMap(([title, text]) => (text ? [`## ${title}`, formatCodeBlock(text)] : [])),
    '## Replay',
    formatCodeBlock(formatCommand(...replayCommand), 'sh'),
  );
  return { repairInput, replayMarkdown };
}

function classifyProblem({ kind, file, line, message }: StaticProblem, { skillPath }: ReplayContext) {
  return createFailure(
    { kind: FAILURE_KIND_BY_PROBLEM[kind] ?? 'broken_contract', subject: `${file}, line ${line}`, reason: message },
    ['skill-trigger', 'pack', skillPath, '--offline'],
  );
}

function classifyQuery(row: QueryResult, { triggerArguments, isSimulated }: ReplayContext): ClassifiedFailure {
  const kind = row.should_trigger ? 'missed_trigger' : 'false_trigger';
  return {
    repairInput: { kind, subject: row.query, reason: row.reason ?? '' },
    replayMarkdown: renderFailures([{ ...row, args: triggerArguments }], isSimulated),
  };
}

/** Returns one failure for each distinct kind among the runs of the case. */
function classifyCase({ name, prompt, runs }: CaseResult, scenarios: Scenario[], { caseCommands }: ReplayContext) {
  const scenario = scenarios.find((candidate) => candidate.name === name);
  const failedRuns = runs.filter(({ passed, tool_errors }) => passed === false || (passed && tool_errors > 0));
  const lastRunByKind = new Map(failedRuns.map((run) => [getFailureKind(name, run), run]));
  return [...lastRunByKind].map(([kind, run]) =>
    createFailure(
      {
        kind,
        subject: name,
        reason: [run.reason, run.tool_errors > 0 && TOOL_ERROR_REASON].filter(Boolean).join('; '),
        request: prompt,
        expected: scenario && `${scenario.expectedReply}\nStatus: ${scenario.expectedStatus}`,
        tools_called: formatToolCalls(run.trail),
        reply: run.reply,
      },
      caseCommands.get(name) ?? [],
    ),
  );
}

export function classifyFailures(
  { problems, triggers, cases }: Verification,
  scenarios: Scenario[],
  replayContext: ReplayContext,
): ClassifiedFailure[] {
  const failedRows = triggers?.results.filter(({ pass }) => pass === false) ?? [];
  return [
    ...problems.map((problem) => classifyProblem(problem, replayContext)),
    ...failedRows.map((row) => classifyQuery(row, replayContext)),
    ...cases.flatMap((caseResult) => classifyCase(caseResult, scenarios, replayContext)),
  ];
}
