import { statSync } from 'node:fs';
import { getEntries, isMapping, toPlainValue } from '../eval-sets/document.ts';
import { matchesAlias } from '../eval-sets/key-aliases.ts';
import { MAX_PRIOR_MESSAGES } from '../eval-sets/limits.ts';
import { findConversationLimit, readMessageList } from '../eval-sets/message-list.ts';
import { getFileFormat, parseFile } from '../eval-sets/parse-file.ts';
import type { PriorMessage } from '../formats/eval-case.ts';
import type { TranscriptConversation } from '../runner/transcripts.ts';
import { UserError } from '../util/errors.ts';
import { toDisplayPath } from '../util/paths.ts';
import { redactText } from '../util/secrets.ts';
import { formatCount } from '../util/text/format.ts';
import type { Session } from './session.ts';

const MAX_TRANSCRIPT_MEGABYTES = 500;

type ReaderContext = Pick<Session, 'adapter' | 'addNote'> & Partial<Pick<Session, 'host'>>;

/** Returns the longest end of the conversation that starts with a user message and is within the limits. */
function selectLastMessages(messages: PriorMessage[]): PriorMessage[] {
  const candidates = messages.slice(-MAX_PRIOR_MESSAGES);
  const startIndex = candidates.findIndex(
    ({ role }, index) => role === 'user' && !findConversationLimit(candidates.slice(index)),
  );
  return startIndex < 0 ? [] : candidates.slice(startIndex);
}

function convertTranscript(
  { addNote, host }: ReaderContext,
  file: string,
  { messages, unreadableLineCount }: TranscriptConversation,
): PriorMessage[] {
  const lastMessages = selectLastMessages(messages);
  const limit = findConversationLimit(messages);
  if (limit && lastMessages.length === 0)
    throw new UserError(
      `${file}: the last turn of the transcript exceeds the size limit. Pass a shorter message list.`,
    );
  if (limit) addNote(`${file} ${limit}, so only its last ${formatCount(lastMessages.length, 'message')} are sent.`);
  if (unreadableLineCount > 0) addNote(`Skipped ${formatCount(unreadableLineCount, 'unreadable line')} of ${file}.`);
  addNote(`The messages of ${file} are sent without tool calls, tool results, images and secrets.`);
  return lastMessages.map(({ role, content }) => {
    const redactedText = redactText(content);
    return { role, content: host?.redactSecrets(redactedText) ?? redactedText };
  });
}

/** Also accepts the list under a key such as `messages`, and a list of transcript records. */
function readMessageFile(context: ReaderContext, file: string): PriorMessage[] {
  const format = getFileFormat(file);
  if (!format || format === 'csv')
    throw new UserError(`${file}: --after requires a transcript, or a message list in a .json, .jsonl or .yaml file.`);
  const { root } = parseFile(file);
  const conversation =
    format !== 'yaml' && Array.isArray(root) && context.adapter.transcripts?.convertRecords(root.map(toPlainValue));
  if (conversation) return convertTranscript(context, toDisplayPath(file), conversation);
  const document = Array.isArray(root) && root.length === 1 && isMapping(root[0]) ? root[0] : root;
  const wrappedList = getEntries(document).find(([key]) => matchesAlias('priorMessages', key))?.[1];
  return readMessageList(wrappedList ?? root, { file });
}

/** Reads the value of `--after`: a message list, or a transcript of the host. */
export function readPriorMessages(context: ReaderContext, path: string): PriorMessage[] {
  const file = toDisplayPath(path);
  const { transcripts } = context.adapter;
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats && stats.size > MAX_TRANSCRIPT_MEGABYTES * 2 ** 20)
    throw new UserError(`${file}: larger than the limit of ${MAX_TRANSCRIPT_MEGABYTES} MB.`);
  const conversation =
    stats?.isFile() && transcripts?.isTranscriptFile(path.toLowerCase()) && transcripts.readConversation(path);
  const messages = conversation ? convertTranscript(context, file, conversation) : readMessageFile(context, path);
  if (messages.length === 0) throw new UserError(`${file}: the file has no messages. Pass another file to --after.`);
  return messages;
}
