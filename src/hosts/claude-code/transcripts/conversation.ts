import type { PriorMessage } from '../../../formats/eval-case.ts';
import type { TranscriptConversation } from '../../../runner/transcripts.ts';
import { SYNTHETIC_MODEL } from '../protocol.ts';
import {
  getTypedText,
  joinTexts,
  readRecords,
  type TranscriptRecord,
  toContentBlocks,
  UNREADABLE_RECORD,
} from './records.ts';

/** The text of the user's commands, as opposed to their output. */
const COMMAND = /<command-name>\/?([^<\s]+)<\/command-name>(?:.*?<command-args>(.*?)<\/command-args>)?/s;
const HOST_MESSAGE = /^(<(local-command|bash|task)-[\w-]+>|\[Request interrupted by user)/;

/** One message of the user, and the texts of the response. */
interface Exchange {
  parentUuid: TranscriptRecord['parentUuid'];
  prompt: string;
  isCommand: boolean;
  /** Undefined until the model responds. */
  replies?: string[];
}

function createExchange({ parentUuid, message }: TranscriptRecord): Exchange | undefined {
  const blocks = toContentBlocks(message?.content);
  const text = getTypedText(blocks);
  if (!text || HOST_MESSAGE.test(text) || blocks.some(({ type }) => type === 'tool_result')) return undefined;
  const [, command, args = ''] = (text.startsWith('<command-') && COMMAND.exec(text)) || [];
  return { parentUuid, prompt: command ? `/${command} ${args}`.trim() : text, isCommand: command !== undefined };
}

function toMessages({ prompt, isCommand, replies }: Exchange): PriorMessage[] {
  // A command without a response, such as `/model`, was not addressed to the model.
  if (isCommand && !replies) return [];
  const reply = replies?.filter(Boolean).join('\n\n');
  return [{ role: 'user', content: prompt }, ...(reply ? [{ role: 'assistant' as const, content: reply }] : [])];
}

export function convertRecords(records: Iterable<unknown>): TranscriptConversation | undefined {
  let exchanges: Exchange[] = [];
  let isTranscript = false;
  let unreadableLineCount = 0;
  for (const value of records) {
    const record: TranscriptRecord = Object(value);
    const { type, uuid, message, isSidechain, isMeta, isCompactSummary } = record;
    if (record === UNREADABLE_RECORD) unreadableLineCount += 1;
    if (!uuid || !message || (type !== 'user' && type !== 'assistant')) continue;
    isTranscript = true;
    if (isSidechain || isMeta || message.model === SYNTHETIC_MODEL) continue;
    if (type === 'assistant') {
      const exchange = exchanges.at(-1);
      const text = joinTexts(toContentBlocks(message.content)).trim();
      if (exchange) exchange.replies = [...(exchange.replies ?? []), text];
      continue;
    }
    const exchange = createExchange(record);
    if (!exchange) continue;
    // After a rewind, the new message has the parent of the message that it replaces.
    const replacedIndex = exchanges.findLastIndex(
      ({ parentUuid }) => parentUuid !== undefined && parentUuid === exchange.parentUuid,
    );
    if (isCompactSummary) exchanges = [];
    else if (replacedIndex >= 0) exchanges.length = replacedIndex;
    exchanges.push(exchange);
  }
  return isTranscript ? { messages: exchanges.flatMap(toMessages), unreadableLineCount } : undefined;
}

export function readConversation(file: string): TranscriptConversation | undefined {
  return convertRecords(readRecords(file, 0).map(([record]) => record));
}
