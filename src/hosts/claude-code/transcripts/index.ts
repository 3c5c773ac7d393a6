import { join } from 'node:path';
import type { TranscriptSource } from '../../../runner/transcripts.ts';
import { getConfigDirectory } from '../settings.ts';
import { convertRecords, readConversation } from './conversation.ts';
import { readTurns } from './turns.ts';

export const claudeCodeTranscripts: TranscriptSource = {
  getDefaultDirectory: () => join(getConfigDirectory(), 'projects'),
  isTranscriptFile: (fileName) => fileName.endsWith('.jsonl'),
  readTurns,
  readConversation,
  convertRecords,
};
