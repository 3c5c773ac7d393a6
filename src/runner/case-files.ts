import type { CaseFile } from '../formats/eval-case.ts';
import { computeSha256 } from '../util/file-tree.ts';

export interface FileContent {
  bytes: Buffer;
  sha256: string;
}

/** The contents of the files that rows name by path, by `getCaseFileKey`. Results and baselines have only their hashes. */
export type CaseFileContents = ReadonlyMap<string, FileContent>;

export const createFileContent = (bytes: Buffer): FileContent => ({ bytes, sha256: computeSha256(bytes) });

export const getCaseFileKey = ({ path, hash }: CaseFile) => `${hash} ${path}`;

export function getCaseFileContent(file: CaseFile, contents: CaseFileContents | undefined): FileContent {
  if (file.content !== undefined) return createFileContent(Buffer.from(file.content));
  const content = contents?.get(getCaseFileKey(file));
  if (!content) throw new Error(`EnvironmentSpec.caseFiles has no content for ${file.path}.`);
  return content;
}
