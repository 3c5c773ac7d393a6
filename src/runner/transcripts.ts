import type { PriorMessage } from '../formats/eval-case.ts';
import type { TranscriptCursor } from '../formats/transcript-scan.ts';

/** Reads the conversations that a host has saved on this machine. Nothing here starts a process or uses the network. */
export interface TranscriptSource {
  /** Returns the directory that is scanned recursively when `--transcripts` is not set. */
  getDefaultDirectory(): string;
  isTranscriptFile(fileName: string): boolean;
  /**
   * Streams the turns of a transcript. It starts at `cursor` if that is still valid for the file, and otherwise at the
   * first turn. The last turn can be incomplete, because the host may still be appending to the file.
   */
  readTurns(file: string, cursor?: TranscriptCursor): Iterable<TranscriptTurn>;
  /** Returns undefined if the file is not a transcript. */
  readConversation(file: string): TranscriptConversation | undefined;
  /** Like `readConversation`, for the parsed records of a transcript that was saved in another format. */
  convertRecords(records: Iterable<unknown>): TranscriptConversation | undefined;
}

export interface TranscriptConversation {
  /** The texts that the user and the model exchanged since the last compaction, without rewound turns and subagents. */
  messages: PriorMessage[];
  unreadableLineCount: number;
}

export interface TranscriptToolCall {
  /** Tasks are clustered by their calls of `Bash` and `mcp__*`, so an adapter uses these names for shell and MCP tools. */
  toolName: string;
  /** `auxiliary` tools only read, search or plan, so their calls are the first to be omitted from a task record. */
  category: 'skill' | 'auxiliary' | 'other';
  /** The command, path or pattern, truncated. */
  detail: string;
  /** The start of the error message, if the call failed. */
  error?: string;
}

export interface SkillUse {
  /** The listed name, if the skill was in the listing. */
  skillName: string;
  timestamp: number;
}

/** One message to the model, and everything that the model did before the next message. */
export interface TranscriptTurn {
  /** A forked conversation repeats the turns of its parent with the same ids. */
  id: string;
  /** The position of the turn in its file. State files store it, and only the adapter interprets it. */
  cursor: TranscriptCursor;
  /** Milliseconds since the epoch, or 0 if the transcript has no time. */
  timestamp: number;
  workingDirectory: string;
  /** True if the model responded earlier in the conversation, so that the prompt can refer to that response. */
  hasPriorResponse: boolean;
  /** The text that the user typed. Undefined for a slash command, a subagent's prompt and a message from the host. */
  prompt?: string;
  /** True if `prompt` was truncated, or if the message also had an image, a document or pasted text. */
  isPromptIncomplete?: boolean;
  /** The name of the slash command, without the slash. */
  command?: string;
  /** The listed skill that the model selected for `prompt` before it wrote a file. */
  triggeredSkill?: string;
  /** Every call, slash command and preload of a skill, and the first access to its files. Includes subagents. */
  skillUses: SkillUse[];
  /** Excludes the calls of subagents. */
  toolCalls: TranscriptToolCall[];
  /** The model's last text. Undefined if the model did not respond. */
  reply?: string;
  /** True if the model called a tool that writes a file. */
  hasEdit?: boolean;
  isInterrupted?: boolean;
  /** Maps the name and each alias of every skill in the listing to its listed name. */
  listedNameByAlias: ReadonlyMap<string, string>;
}
