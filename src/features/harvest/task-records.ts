import type { TaskRecord } from '../../formats/harvest.ts';
import type { TranscriptToolCall, TranscriptTurn } from '../../runner/transcripts.ts';
import { findInvokedSkill, getRequestText, isCorrection, type TranscriptTask } from '../../session/transcript-tasks.ts';
import { compareText } from '../../util/collections.ts';
import { redactText } from '../../util/secrets.ts';
import { truncateAtWord } from '../../util/text/truncate.ts';
import { isQuery } from '../suggest/index.ts';

const MAX_SHORT_TASK_CALLS = 5;
const MAX_STEPS = 30;
const MAX_MESSAGE_LENGTH = 500;
const MAX_STORED_RECORDS = 5000;
const MAX_STORED_CHARACTERS = 10_000_000;

/** One line of a task record. Its text is stored and sent to the model, so its format must not change. */
interface Step {
  text: string;
  isAuxiliary?: boolean;
}

function createToolCallStep({ toolName, category, detail, error }: TranscriptToolCall): Step {
  return { text: `${toolName}: ${detail}${error ? `\nFAILED: ${error}` : ''}`, isAuxiliary: category === 'auxiliary' };
}

function createMessageSteps(author: 'User' | 'Claude', message: string | undefined): Step[] {
  return message ? [{ text: `${author}: ${truncateAtWord(message, MAX_MESSAGE_LENGTH)}` }] : [];
}

/** Keeps `MAX_STEPS` in their order. Auxiliary calls are dropped first, then the successful steps nearest the middle. */
function selectSteps(steps: Step[]): string[] {
  function getPriority({ text, isAuxiliary }: Step, index: number): number {
    if (/^User:|\nFAILED:/.test(text)) return 2;
    return isAuxiliary ? 0 : 0.5 + Math.abs(index / steps.length - 0.5);
  }
  return steps
    .map((step, index) => ({ text: step.text, index, priority: getPriority(step, index) }))
    .sort((a, b) => b.priority - a.priority)
    .slice(0, MAX_STEPS)
    .sort((a, b) => a.index - b.index)
    .map(({ text }) => text);
}

/** Returns whether a failed call is followed by a successful call of the same tool with a different input. */
function hasWorkaround(calls: TranscriptToolCall[]): boolean {
  return calls.some(
    (call, index) =>
      call.error &&
      calls
        .slice(index)
        .some(({ toolName, detail, error }) => !error && toolName === call.toolName && detail !== call.detail),
  );
}

function hasCorrection(turns: TranscriptTurn[]): boolean {
  return turns.slice(1).some((turn, index) => isCorrection(turn) || (turn.prompt && turns[index]?.isInterrupted));
}

function isHandledBySkill(turn: TranscriptTurn): boolean {
  return (
    Boolean(findInvokedSkill(turn)) || turn.toolCalls.some(({ category, error }) => category === 'skill' && !error)
  );
}

/**
 * Records the turns of a task up to the first that a skill handled. Returns undefined unless they were long, or had a
 * workaround or a correction. The result can contain secrets: call `removeRecordSecrets` before storing it.
 */
export function createTaskRecord(task: TranscriptTask): TaskRecord | undefined {
  const [request] = task;
  const prompt = getRequestText(request);
  const skillTurnIndex = task.findIndex(isHandledBySkill);
  const turns = skillTurnIndex < 0 ? task : task.slice(0, skillTurnIndex);
  const calls = turns.flatMap(({ toolCalls }) => toolCalls);
  if (!prompt || !isQuery(prompt) || calls.length === 0) return undefined;

  const reasons: TaskRecord['why'] = [];
  if (calls.length > MAX_SHORT_TASK_CALLS) reasons.push('long');
  if (hasWorkaround(calls)) reasons.push('workaround');
  if (hasCorrection(turns)) reasons.push('correction');
  if (reasons.length === 0) return undefined;

  const steps = turns.flatMap((turn) => [
    ...createMessageSteps('User', turn === request ? undefined : turn.prompt),
    ...turn.toolCalls.map(createToolCallStep),
    ...createMessageSteps('Claude', turn.reply),
  ]);
  const { id, timestamp, workingDirectory } = request;
  return { id, at: timestamp, cwd: workingDirectory, why: reasons, prompt, steps: selectSteps(steps) };
}

/** Returns the latest records that fit in the state file's limits, oldest first. */
export function keepLatestRecords(records: Iterable<TaskRecord>): TaskRecord[] {
  let characterCount = 0;
  return [...records]
    .sort((a, b) => b.at - a.at || compareText(a.id, b.id))
    .slice(0, MAX_STORED_RECORDS)
    .filter(({ prompt, steps }) => {
      characterCount += steps.reduce((sum, step) => sum + step.length, prompt.length);
      return characterCount <= MAX_STORED_CHARACTERS;
    })
    .reverse();
}

/** Modifies `records` in place. */
export function removeRecordSecrets(records: TaskRecord[]): void {
  for (const record of records) {
    record.prompt = redactText(record.prompt);
    record.steps = record.steps.map((step) => redactText(step));
  }
}
