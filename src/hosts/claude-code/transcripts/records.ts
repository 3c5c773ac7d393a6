import { closeSync, openSync, readSync } from 'node:fs';
import type { ContentBlock } from '../protocol.ts';

/** The fields of a transcript's JSON line that the adapter uses. The format is undocumented, so any can be missing. */
export interface TranscriptRecord {
  type?: string;
  uuid?: string;
  parentUuid?: string | null;
  timestamp?: string;
  cwd?: string;
  /** True in a subagent's conversation. */
  isSidechain?: boolean;
  isMeta?: boolean;
  isCompactSummary?: boolean;
  origin?: { kind?: string };
  promptSource?: string;
  message?: { content?: unknown; model?: string };
  attachment?: { type?: string; content?: unknown; isInitial?: boolean };
}

/** Replaces a line that is malformed, partially written or longer than `MAX_LINE_BYTES`. */
export const UNREADABLE_RECORD: TranscriptRecord = { type: 'unreadable' };

const CHUNK_BYTES = 256 * 1024;
const MAX_LINE_BYTES = 32 * 1024 * 1024;
const PREFIX_BYTES = 320;
const NEWLINE_BYTE = 10;
const INJECTED_CONTEXT = /<(system-reminder|ide_\w+)>.*?(<\/\1>|$)/gs;

/** Most bytes are in lines whose prefix shows that they need no parsing. A line with an unknown prefix is parsed. */
const IGNORED_PREFIX =
  /^\{"type":"(?!user"|assistant"|attachment")|^\{[^{]*"attachment":\{"type":"(?!skill_listing"|queued_command")/;
const TOOL_RESULT_PREFIX = /^\{[^{]*"message":\{"role":"user","content":\[\{"(tool_use_id"|type":"tool_result")/;

/** Returns undefined for a blank line, an ignored record type and a successful tool result. */
function parseLine(line: Buffer): TranscriptRecord | undefined {
  const prefix = line.toString('latin1', 0, PREFIX_BYTES);
  if (IGNORED_PREFIX.test(prefix)) return undefined;
  if (TOOL_RESULT_PREFIX.test(prefix) && !line.includes('is_error":true')) return undefined;
  try {
    const text = line.toString().trim();
    return text ? Object(JSON.parse(text)) : undefined;
  } catch {
    return UNREADABLE_RECORD;
  }
}

/** Streams the records from byte `startOffset` on, each with its byte offset. Memory use does not grow with the file. */
export function* readRecords(file: string, startOffset: number): Generator<[record: TranscriptRecord, offset: number]> {
  using resources = new DisposableStack();
  const descriptor = resources.adopt(openSync(file, 'r'), closeSync);
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  let lineOffset = startOffset;
  let partialLine: Buffer[] = [];
  for (let chunkOffset = startOffset, byteCount = 1; byteCount > 0; chunkOffset += byteCount) {
    byteCount = readSync(descriptor, buffer, 0, CHUNK_BYTES, chunkOffset);
    // At the end of the file, an added newline terminates the last line.
    const chunk = byteCount > 0 ? buffer.subarray(0, byteCount) : Buffer.of(NEWLINE_BYTE);
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE_BYTE); end >= 0; end = chunk.indexOf(NEWLINE_BYTE, start)) {
      const lastPart = chunk.subarray(start, end);
      const record =
        chunkOffset + end - lineOffset > MAX_LINE_BYTES
          ? UNREADABLE_RECORD
          : parseLine(partialLine.length > 0 ? Buffer.concat([...partialLine, lastPart]) : lastPart);
      if (record) yield [record, lineOffset];
      partialLine = [];
      start = end + 1;
      lineOffset = chunkOffset + start;
    }
    if (chunkOffset - lineOffset <= MAX_LINE_BYTES) partialLine.push(Buffer.from(chunk.subarray(start)));
  }
}

/** Returns an empty record if no record starts at `offset`. */
export function readRecordAtOffset(file: string, offset: number): TranscriptRecord {
  for (const [record, actualOffset] of readRecords(file, offset)) return actualOffset === offset ? record : {};
  return {};
}

/** Converts the unvalidated content of a message or tool result, which can be a string, to blocks. */
export function toContentBlocks(content: unknown): ContentBlock[] {
  if (Array.isArray(content)) return content.map(Object);
  return typeof content === 'string' ? [{ type: 'text', text: content }] : [];
}

export function joinTexts(blocks: ContentBlock[]): string {
  return blocks.flatMap(({ text }) => (typeof text === 'string' ? text : [])).join('\n');
}

/** Returns the text of a user message without the context that Claude Code added to it. */
export function getTypedText(blocks: ContentBlock[]): string {
  return joinTexts(blocks).replace(INJECTED_CONTEXT, '').trim();
}
