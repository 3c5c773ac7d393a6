import { z } from 'zod';
import { hashJson } from '../util/hash.ts';
import { redactText } from '../util/secrets.ts';

const priorMessageSchema = z.object({ role: z.enum(['user', 'assistant']), content: z.string() });

const caseFileSchema = z.object({
  path: z.string(),
  content: z.string().optional().describe('Absent if `path` names a file relative to the eval set.'),
  hash: z.string().optional().describe('A hash of the file that `path` names.'),
});

/** The fields that identify the input of a run. Labels, results and baseline rows all include them. */
export const evalCaseSchema = z.object({
  query: z.string(),
  case_id: z.string().optional().describe('Present only when the query text alone does not identify the input.'),
  prior_messages: z.array(priorMessageSchema).optional().describe('The conversation before the query.'),
  files: z.array(caseFileSchema).optional().describe('The files that the row adds to its workspace.'),
});

export const conversationDigestSchema = z
  .object({ messages: z.int().positive(), hash: z.string() })
  .describe('The count and the hash of the messages of `--after`. Their text is not stored.');

export type EvalCase = z.infer<typeof evalCaseSchema>;
export type PriorMessage = z.infer<typeof priorMessageSchema>;
export type CaseFile = z.infer<typeof caseFileSchema>;

/** Secrets are removed first, so that the hash cannot be used to verify a guessed password. */
export function createConversationDigest(messages?: PriorMessage[]) {
  if (!messages?.length) return undefined;
  const hash = hashJson(messages.map(({ role, content }) => [role, redactText(content)]));
  return { messages: messages.length, hash };
}

/** Omits empty lists, and sets `case_id` if a list remains. */
export function createEvalCase({ query, prior_messages = [], files = [] }: Omit<EvalCase, 'case_id'>): EvalCase {
  if (prior_messages.length === 0 && files.length === 0) return { query };
  return {
    query,
    case_id: hashJson([query, prior_messages, files]),
    ...(prior_messages.length > 0 && { prior_messages }),
    ...(files.length > 0 && { files }),
  };
}

/** Returns the path of a row's file relative to the working directory of a run. */
export function getWorkspacePath({ path }: CaseFile): string {
  return path.replace(/^(\.\.\/)+/, '');
}

/** Equals `query` for a plain query, so that version 1 cache keys, splits and baselines stay valid. */
export function getCaseId({ query, case_id }: EvalCase): string {
  return case_id ?? query;
}

/** Identifies a label, which is one case and one skill, for use as a `Map` key. */
export function getLabelKey(row: EvalCase & { skill?: string }): string {
  return JSON.stringify([row.skill ?? '', getCaseId(row)]);
}

/** Copies only the `EvalCase` fields of a label, result or baseline row. */
export function pickCase({ query, case_id, prior_messages, files }: EvalCase): EvalCase {
  return {
    query,
    ...(case_id !== undefined && { case_id }),
    ...(prior_messages && { prior_messages }),
    ...(files && { files }),
  };
}

/** Groups items by case, in order of first appearance. One case has one label for each skill under test. */
export function groupByCase<Item extends EvalCase>(items: Iterable<Item>): [Item, ...Item[]][] {
  return [...Map.groupBy(items, getCaseId).values()] as [Item, ...Item[]][];
}
