import { findConversationLimit } from '../../eval-sets/message-list.ts';
import type { EvalCase, PriorMessage } from '../../formats/eval-case.ts';
import type { Proposal, QueryHarvest } from '../../formats/harvest.ts';
import { queriesStateSchema } from '../../formats/harvest.ts';
import type { TranscriptTurn } from '../../runner/transcripts.ts';
import { openState } from '../../session/state.ts';
import { lockState } from '../../session/state-lock.ts';
import { addScanNote, readNewTasks } from '../../session/transcript-scan.ts';
import { findInvokedSkill, getRequestText, isCorrection, type TranscriptTask } from '../../session/transcript-tasks.ts';
import { toDisplayPath } from '../../util/paths.ts';
import { resolveOptions } from '../../util/resolve-options.ts';
import { redactText } from '../../util/secrets.ts';
import { formatCount } from '../../util/text/format.ts';
import { isQuery } from '../suggest/index.ts';
import type { HarvestQueriesOptions } from './options.ts';
import { HARVEST_QUERIES_OPTIONS } from './options.ts';
import { addProposals, getDefaultProposalFile, hashProposal, validateProposalFile } from './proposals.ts';

/** After this delay, a slash command more likely starts the next step of the work than retries the request. */
const MAX_RETRY_DELAY_MS = 5 * 60_000;

/** `run-loop` sends the note of a query to the model, so a change to these texts changes its prompts. */
const NOTE_BY_KIND = {
  missed: 'harvested: the skill did not trigger, and the user then ran its slash command',
  fired: 'harvested: the skill triggered',
};

/**
 * Returns the skill that was listed but unused for the request, and whose slash command was the user's next message.
 * After an edit, such a command is the next step of the work, like a review or a commit, and not a retry.
 */
function findMissedSkill(task: TranscriptTask, requestIndex: number): string | undefined {
  const request = task[requestIndex] as TranscriptTurn;
  const nextIndex = task.findIndex(
    (turn, index) => index > requestIndex && (turn.prompt !== undefined || findInvokedSkill(turn)),
  );
  const nextTurn = task[nextIndex];
  const skill = nextTurn?.command && findInvokedSkill(nextTurn);
  if (!skill || nextTurn.timestamp - request.timestamp >= MAX_RETRY_DELAY_MS) return undefined;
  // Any other follow-up, such as "thanks", requests nothing.
  const isRequest = requestIndex === 0 || isCorrection(request) || task[requestIndex - 1]?.reply?.trim().endsWith('?');
  const couldTrigger = isRequest && request.listedNameByAlias.has(skill) && request.reply !== undefined;
  const wasHandled = task
    .slice(0, nextIndex)
    .some(({ hasEdit, skillUses }) => hasEdit || skillUses.some(({ skillName }) => skillName === skill));
  return couldTrigger && !wasHandled ? skill : undefined;
}

/** A one-word name such as `pdf` is also an ordinary word, so it counts only after the word "skill". */
function hasSkillName(query: string, skill: string, { listedNameByAlias }: TranscriptTurn): boolean {
  const words = query.toLowerCase().match(/[\p{L}\p{N}]+([_:-][\p{L}\p{N}]+)*/gu) ?? [];
  return words.some(
    (word, index) => listedNameByAlias.get(word) === skill && (/[_:-]/.test(word) || words[index - 1] === 'skill'),
  );
}

/** Returns the conversation that a follow-up depends on, unless a part of it is missing or it is too large for a row. */
function getEarlierMessages(turns: TranscriptTask): PriorMessage[] | undefined {
  if (!getRequestText(turns[0]) || turns.some((turn) => turn.isPromptIncomplete || findInvokedSkill(turn)))
    return undefined;
  const messages = turns.flatMap(({ prompt, reply }): PriorMessage[] => [
    ...(prompt ? [{ role: 'user' as const, content: prompt }] : []),
    ...(reply?.trim() ? [{ role: 'assistant' as const, content: reply.trim() }] : []),
  ]);
  return messages.at(-1)?.role === 'assistant' && !findConversationLimit(messages) ? messages : undefined;
}

function getCase(task: TranscriptTask, index: number): EvalCase | undefined {
  const turn = task[index] as TranscriptTurn;
  const query = index === 0 ? getRequestText(turn) : !turn.isPromptIncomplete && turn.prompt;
  if (!query || !isQuery(query) || findInvokedSkill(turn)) return undefined;
  if (index === 0) return { query };
  const messages = getEarlierMessages(task.slice(0, index) as TranscriptTask);
  return messages && { query, prior_messages: messages };
}

function extractProposals(task: TranscriptTask, transcript: string): Proposal[] {
  return task.flatMap((turn, index) => {
    const createProposals = (kind: Proposal['kind'], skill?: string): Proposal[] => {
      const evalCase = skill && getCase(task, index);
      if (!evalCase || hasSkillName(evalCase.query, skill, turn)) return [];
      const date = new Date(turn.timestamp).toISOString();
      return [{ skill, ...evalCase, should_trigger: true, kind, note: NOTE_BY_KIND[kind], date, transcript }];
    };
    return [
      ...createProposals('missed', findMissedSkill(task, index)),
      ...createProposals('fired', turn.triggeredSkill),
    ];
  });
}

function redactProposal(proposal: Proposal): Proposal {
  const messages = proposal.prior_messages?.map(({ role, content }) => ({ role, content: redactText(content) }));
  return { ...proposal, query: redactText(proposal.query), ...(messages && { prior_messages: messages }) };
}

/** Proposes eval queries from the prompts in the host's transcripts. Makes no network request. */
export async function harvestQueries(userOptions: HarvestQueriesOptions = {}): Promise<QueryHarvest> {
  const options = resolveOptions(HARVEST_QUERIES_OPTIONS, userOptions);
  const file = options.out ?? getDefaultProposalFile(options);
  // This rejects an invalid --out before the scan, which can take long.
  validateProposalFile(
    file,
    [options.transcripts, options.stateDir].flatMap((path) => path ?? []),
  );
  using _lock = await lockState(options, 'queries');
  const { state, saveState } = openState(options, 'queries', queriesStateSchema);
  const candidates: Proposal[] = [];
  const filesWithPrompts = new Set<string>();
  const filesWithListing = new Set<string>();
  const summary = await readNewTasks(options, state, (task, transcript) => {
    candidates.push(...extractProposals(task, transcript));
    if (task.some(({ prompt, reply }) => prompt !== undefined && reply !== undefined)) filesWithPrompts.add(transcript);
    if (task.some(({ listedNameByAlias }) => listedNameByAlias.size > 0)) filesWithListing.add(transcript);
  });
  const unlistedCount = filesWithPrompts.difference(filesWithListing).size;
  if (unlistedCount > 0)
    addScanNote(
      summary,
      options,
      `Skipped ${formatCount(unlistedCount, 'transcript')} without a skill listing. Older versions of the host do not record which skills could trigger.`,
    );

  candidates.sort((a, b) => Number(b.kind === 'missed') - Number(a.kind === 'missed'));
  const proposalHashes = new Set(state.proposed);
  const proposals = candidates.map(redactProposal).filter((proposal) => {
    const hash = hashProposal(proposal);
    return !proposalHashes.has(hash) && proposalHashes.add(hash);
  });
  options.signal?.throwIfAborted();
  if (proposals.length > 0) addProposals(file, proposals);
  state.proposed = [...proposalHashes];
  if (summary.changed > 0) saveState();
  return { format: 'skill-trigger/harvest-queries', version: 1, file: toDisplayPath(file), ...summary, proposals };
}
