import type { TranscriptCursor } from '../../../formats/transcript-scan.ts';
import type { TranscriptToolCall, TranscriptTurn } from '../../../runner/transcripts.ts';
import { truncateAtWord } from '../../../util/text/truncate.ts';
import { parseListing } from '../listing.ts';
import { type ContentBlock, SYNTHETIC_MODEL } from '../protocol.ts';
import { getCalledSkillName, getToolDetail, WRITE_TOOLS } from '../tools.ts';
import {
  getTypedText,
  joinTexts,
  readRecordAtOffset,
  readRecords,
  type TranscriptRecord,
  toContentBlocks,
  UNREADABLE_RECORD,
} from './records.ts';

/** Beyond this count, calls are removed from the middle of a turn, so that its first and last calls remain. */
const MAX_TOOL_CALLS = 100;
const MAX_PROMPT_LENGTH = 4000;
const MAX_DETAIL_LENGTH = 300;
/** Claude Code wraps shell input, command output and notifications in a tag. */
const LEADING_TAG = /^<[a-z][\w-]*[\s>]/;
const ATTACHMENT_PLACEHOLDER = /\[(Image|Pasted text) #\d/;
const SLASH_COMMAND =
  /^(?:<command-message>[^<]*<\/command-message>\s*)?<command-name>\/?([^<\s]+)<|^\/([^\s/]+)(?:\s|$)/;
/** Captures the directory name in `skills/<name>` or `<name>/SKILL.md`, in a path or a shell command. */
const SKILL_PATH =
  /(?<![\w-])skills["']?[\\/]+["']?([\p{L}\p{N}_][\p{L}\p{N}_.-]*)|(?<![\p{L}\p{N}_.-])([\p{L}\p{N}_.-]+)[\\/]SKILL\.md/gu;
const PATH_INPUT_KEYS = ['command', 'file_path', 'path'];
const AUXILIARY_TOOL = /^(Read|Glob|Grep|TodoWrite|ToolSearch|Task\w+)$/;

type ListedNames = TranscriptTurn['listedNameByAlias'];

/** An initial listing replaces `previousNames`, and a later one adds to them. A name takes precedence over an alias. */
function applyListing(previousNames: ListedNames, { attachment }: TranscriptRecord): ListedNames {
  const entries = parseListing(String(attachment?.content)).filter(({ name }) => /^\S+$/.test(name));
  const aliases = entries.flatMap(({ name, line }) =>
    [name.split(':').at(-1), /^- \S+ \((.+?)\)/.exec(line)?.[1]].map((alias) => [alias ?? name, name] as const),
  );
  const names = entries.map(({ name }) => [name, name] as const);
  return new Map([...aliases, ...(attachment?.isInitial ? [] : previousNames), ...names]);
}

function getToolCategory(toolName: string): TranscriptToolCall['category'] {
  if (toolName === 'Skill') return 'skill';
  return AUXILIARY_TOOL.test(toolName) ? 'auxiliary' : 'other';
}

/** Reduces the records of one transcript to turns. */
class TurnBuilder {
  currentTurn: TranscriptTurn | undefined;
  #listedNames: ListedNames = new Map();
  #listingOffsets: number[] = [];
  #hasResponse: boolean;
  /** True while only the prompt of the current turn can have caused a Skill call. */
  #canTrigger = false;
  readonly #toolCallsById = new Map<unknown, TranscriptToolCall>();

  constructor(file: string, cursor: TranscriptCursor | undefined) {
    this.#hasResponse = cursor?.opening === false;
    for (const offset of cursor?.listings ?? []) this.handleRecord(readRecordAtOffset(file, offset), offset);
  }

  handleRecord(record: TranscriptRecord, offset: number): void {
    const { type, message, attachment } = record;
    if (message?.model === SYNTHETIC_MODEL) return;
    const blocks = toContentBlocks(message?.content);
    if (type === 'assistant') this.#handleResponse(record, blocks, this.currentTurn ?? this.#startTurn(record, offset));
    else if (type === 'user' && blocks.some((block) => block.type === 'tool_result')) this.#handleToolResults(blocks);
    else if (type === 'user') this.#handleUserMessage(record, blocks, offset);
    else if (attachment?.type === 'skill_listing') this.#handleListing(record, offset);
    else if (record === UNREADABLE_RECORD || attachment?.type === 'queued_command') this.#canTrigger = false;
  }

  #startTurn({ uuid, timestamp, cwd }: TranscriptRecord, offset: number): TranscriptTurn {
    const id = String(uuid);
    this.currentTurn = {
      id,
      cursor: { offset, id, listings: this.#listingOffsets, opening: !this.#hasResponse },
      timestamp: Date.parse(String(timestamp)) || 0,
      workingDirectory: String(cwd ?? ''),
      hasPriorResponse: this.#hasResponse,
      skillUses: [],
      toolCalls: [],
      listedNameByAlias: this.#listedNames,
    };
    this.#toolCallsById.clear();
    this.#canTrigger = false;
    return this.currentTurn;
  }

  /** Returns `name` with aliases resolved. */
  #recordSkillUse(turn: TranscriptTurn, name: string, { timestamp }: TranscriptRecord): string {
    const skillName = this.#listedNames.get(name) ?? name;
    turn.skillUses.push({ skillName, timestamp: Date.parse(String(timestamp)) || turn.timestamp });
    return skillName;
  }

  /** Reading a skill's files or running its scripts is a use. One use can access many files, so it counts once a turn. */
  #recordFileUses(turn: TranscriptTurn, texts: unknown[], record: TranscriptRecord): void {
    for (const match of texts
      .filter((text) => typeof text === 'string')
      .join('\n')
      .matchAll(SKILL_PATH)) {
      const name = String(match[1] ?? match[2]);
      const listedName = this.#listedNames.get(name) ?? name;
      if (!turn.skillUses.some(({ skillName }) => skillName === listedName)) this.#recordSkillUse(turn, name, record);
    }
  }

  #handleListing(record: TranscriptRecord, offset: number): void {
    this.#listedNames = applyListing(this.#listedNames, record);
    this.#listingOffsets = [...(record.attachment?.isInitial ? [] : this.#listingOffsets), offset];
    // A skill that is added after the model's first response was not listed for the prompt.
    const turn = this.currentTurn;
    if (turn && turn.reply === undefined) turn.listedNameByAlias = this.#listedNames;
  }

  #handleUserMessage(record: TranscriptRecord, blocks: ContentBlock[], offset: number): void {
    const { isSidechain, isMeta, isCompactSummary, origin, promptSource } = record;
    const text = getTypedText(blocks);
    const command = SLASH_COMMAND.exec(text)?.slice(1).find(Boolean);
    const isAutomated = (origin?.kind ?? 'human') !== 'human' || promptSource === 'system';
    if (this.currentTurn && (isSidechain || isCompactSummary || (isMeta && !isAutomated))) {
      if (command) this.#recordSkillUse(this.currentTurn, command, record);
      return;
    }
    if (this.currentTurn && text.startsWith('[Request interrupted by user')) {
      this.currentTurn.isInterrupted = true;
      return;
    }
    const turn = this.#startTurn(record, offset);
    if (command) this.#recordSkillUse(turn, command, record);
    if (isAutomated || isSidechain || isMeta || isCompactSummary) return;
    if (!LEADING_TAG.test(text) || text.startsWith('<bash-input>')) this.#recordFileUses(turn, [text], record);
    if (command) turn.command = command;
    else if (!LEADING_TAG.test(text)) {
      turn.prompt = truncateAtWord(text, MAX_PROMPT_LENGTH);
      turn.isPromptIncomplete =
        turn.prompt !== text || ATTACHMENT_PLACEHOLDER.test(text) || blocks.some(({ type }) => type !== 'text');
      this.#canTrigger = true;
    }
  }

  #handleResponse(record: TranscriptRecord, blocks: ContentBlock[], turn: TranscriptTurn): void {
    this.#hasResponse = true;
    turn.reply = (record.isSidechain ? '' : joinTexts(blocks)) || (turn.reply ?? '');
    for (const block of blocks) if (block.type === 'tool_use') this.#handleToolCall(record, block, turn);
  }

  #handleToolCall(record: TranscriptRecord, block: ContentBlock, turn: TranscriptTurn): void {
    const toolName = String(block.name);
    const detail = getToolDetail(block);
    const calledName = getCalledSkillName(block);
    const calledSkill = calledName && this.#recordSkillUse(turn, calledName, record);
    // After `cd` to a skill's directory, a command names its scripts by relative paths.
    const shellDirectory = block.input?.command && record.cwd;
    this.#recordFileUses(turn, [shellDirectory, ...PATH_INPUT_KEYS.map((key) => block.input?.[key])], record);
    if (WRITE_TOOLS.includes(toolName)) turn.hasEdit = true;
    if (record.isSidechain) return;
    if (calledSkill && this.#canTrigger && this.#listedNames.has(calledSkill)) turn.triggeredSkill ??= calledSkill;
    if (turn.hasEdit) this.#canTrigger = false;
    const call = { toolName, category: getToolCategory(toolName), detail: truncateAtWord(detail, MAX_DETAIL_LENGTH) };
    this.#toolCallsById.set(block.id, call);
    if (turn.toolCalls.push(call) > MAX_TOOL_CALLS) turn.toolCalls.splice(MAX_TOOL_CALLS / 2, 1);
  }

  #handleToolResults(blocks: ContentBlock[]): void {
    for (const { tool_use_id, is_error, content } of blocks) {
      const call = this.#toolCallsById.get(tool_use_id);
      if (call && is_error)
        call.error = truncateAtWord(joinTexts(toContentBlocks(content)), MAX_DETAIL_LENGTH) || 'failed';
    }
  }
}

export function* readTurns(file: string, cursor?: TranscriptCursor): Generator<TranscriptTurn> {
  const validCursor = cursor && readRecordAtOffset(file, cursor.offset).uuid === cursor.id ? cursor : undefined;
  const builder = new TurnBuilder(file, validCursor);
  for (const [record, offset] of readRecords(file, validCursor?.offset ?? 0)) {
    const previousTurn = builder.currentTurn;
    builder.handleRecord(record, offset);
    if (previousTurn && builder.currentTurn !== previousTurn) yield previousTurn;
  }
  if (builder.currentTurn) yield builder.currentTurn;
}
