import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { z } from 'zod';
import { type Proposal, proposalSchema } from '../../formats/harvest.ts';
import { OUTPUT_MARK } from '../../formats/output-mark.ts';
import { validateOutputFiles } from '../../results/output-files.ts';
import { ensureStateDirectory } from '../../session/state.ts';
import { UserError } from '../../util/errors.ts';
import { readText, writeFileAtomically } from '../../util/files.ts';
import { hashJson } from '../../util/hash.ts';
import { toDisplayPath } from '../../util/paths.ts';

/** Identifies the proposal files that users already have. Do not change it. */
const FILE_MARKER = `# ${OUTPUT_MARK}: proposals, version 1`;
const HEADER = `${FILE_MARKER}. Delete the lines that you do not want; they will not come back.\n`;
const MAX_FILE_MEGABYTES = 200;

const proposedRowSchema = proposalSchema.pick({ skill: true, query: true, prior_messages: true }).extend({
  should_trigger: z.boolean(),
  note: z.string().default(''),
});

export function getDefaultProposalFile(options: { stateDir?: string }): string {
  return join(ensureStateDirectory(options), 'proposals.jsonl');
}

/** The state file stores these hashes, so that a proposal that the user deleted is not added again. */
export function hashProposal({
  skill,
  query,
  prior_messages = [],
}: Pick<Proposal, 'skill' | 'query' | 'prior_messages'>): string {
  return hashJson([skill, query.toLowerCase().replace(/\s+/g, ' '), ...prior_messages]);
}

/** Throws for any file other than a proposal file, such as an eval set. */
export function validateProposalFile(file: string, inputPaths?: string[]): void {
  if (!/\.(jsonl|ndjson)$/i.test(file))
    throw new UserError(`${toDisplayPath(file)}: proposals are JSON Lines. Pass --out a path that ends in .jsonl.`);
  const contentName = 'a proposal file. It may be an eval set';
  const isReplaceable = (header: string) => header.trimStart().startsWith(`${FILE_MARKER}.`);
  validateOutputFiles([{ path: file, flag: '--out', contentName, isReplaceable }], inputPaths);
}

/** Returns the text of the proposal file, or the header for a new one. */
export function readProposalFile(file: string): string {
  validateProposalFile(file);
  return (existsSync(file) && readText(file, MAX_FILE_MEGABYTES).trimStart()) || HEADER;
}

/** Returns the start of a serialized proposal, which contains its skill, its query and its earlier messages. */
const getLineKey = (line: string) => line.split(',"should_trigger":')[0];

/** Inserts missed triggers after the header and appends the other proposals. Existing lines are not modified. */
export function addProposals(file: string, proposals: Proposal[]): void {
  const [header, ...existingLines] = readProposalFile(file).trimEnd().split('\n');
  // The file already contains a proposal if an earlier harvest was killed before it saved its state.
  const existingKeys = new Set(existingLines.map(getLineKey));
  const formatNewLines = (kind: Proposal['kind']) =>
    proposals
      .filter((proposal) => proposal.kind === kind)
      .map((proposal) => JSON.stringify(proposal))
      .filter((line) => !existingKeys.has(getLineKey(line)));
  const lines = [header, ...formatNewLines('missed'), ...existingLines, ...formatNewLines('fired')];
  writeFileAtomically(file, `${lines.join('\n')}\n`);
}

/** Returns each line with its line break, and its proposal unless it is a comment or the user has made it invalid. */
function readLines(file: string) {
  const lines = existsSync(file) ? readText(file, MAX_FILE_MEGABYTES).split(/(?<=\n)/) : [];
  if (lines.length > 0 && !lines.join('').trimStart().startsWith(`${FILE_MARKER}.`))
    throw new UserError(
      `${toDisplayPath(file)}: this is not a proposal file of harvest queries. Pass an eval set with --eval-set.`,
    );
  return lines.map((line) => {
    const row = line.trimStart().startsWith('{') ? proposedRowSchema.safeParse(parse(line)).data : undefined;
    return { line, proposal: row && { ...row, id: hashProposal(row) } };
  });
}

export function listProposals(file: string) {
  return readLines(file).flatMap(({ proposal }) => proposal ?? []);
}

/** Removes the lines of the proposals with `ids`, which are those of `listProposals`. */
export function removeProposals(file: string, ids: Set<string>): void {
  const lines = readLines(file);
  const keptLines = lines.filter(({ proposal }) => !proposal || !ids.has(proposal.id));
  if (keptLines.length < lines.length) writeFileAtomically(file, keptLines.map(({ line }) => line).join(''));
}
