import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { EvalCase } from '../../formats/eval-case.ts';
import { getWorkspacePath } from '../../formats/eval-case.ts';
import { getCaseFileContent } from '../../runner/case-files.ts';
import type { EnvironmentSpec } from '../../runner/run-spec.ts';
import { prepareFilePath } from '../../util/file-tree.ts';
import type { CasePreparer } from './case-preparation.ts';
import type { Workspace } from './workspace.ts';
import { linkWorkspace } from './workspace-copy.ts';
import { findWriteProblem } from './writable-paths.ts';

export function findCaseFileProblem({ files = [] }: EvalCase, { directory }: Workspace): string | undefined {
  for (const file of files) {
    const problem = findWriteProblem(join(directory, getWorkspacePath(file)), directory);
    if (problem) return `the path ${JSON.stringify(file.path)} in "files" ${problem}. Use another path.`;
  }
  return undefined;
}

/** Gives a case with `files` its own workspace, which its runs share until the command ends. */
export function createCaseFilePreparer(temporaryDirectory: string, { caseFiles }: EnvironmentSpec): CasePreparer {
  return {
    appliesTo: ({ files }) => files !== undefined,
    // The case id covers the content, except for its line endings.
    getKnownInput: ({ files = [] }) => files.map((file) => getCaseFileContent(file, caseFiles).sha256),
    async prepare({ files = [] }, previous) {
      const workspace = await linkWorkspace(temporaryDirectory, previous.workspace);
      for (const file of files) {
        const path = prepareFilePath(workspace.directory, getWorkspacePath(file));
        rmSync(path, { force: true });
        writeFileSync(path, getCaseFileContent(file, caseFiles).bytes, { flag: 'wx' });
      }
      return { ...previous, workspace };
    },
  };
}
