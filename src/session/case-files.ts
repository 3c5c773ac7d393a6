import { isUtf8 } from 'node:buffer';
import { isAbsolute } from 'node:path';
import { hasTriggerLabels } from '../eval-sets/find-eval-sets.ts';
import { formatLimit } from '../eval-sets/limits.ts';
import type { EvalQuery } from '../eval-sets/query.ts';
import type { FileScope } from '../eval-sets/row-files.ts';
import { createRowFileError, findFileScope, locateRowFile, readRowFile } from '../eval-sets/row-files.ts';
import { getWorkspacePath } from '../formats/eval-case.ts';
import { isGeneratedOutput } from '../formats/output-mark.ts';
import type { FileContent } from '../runner/case-files.ts';
import { createFileContent, getCaseFileKey } from '../runner/case-files.ts';
import type { EnvironmentSpec } from '../runner/run-spec.ts';
import { listUnignoredFiles } from '../util/git.ts';
import { isInside, resolveRealPath, toDisplayPath, toRelativePath } from '../util/paths.ts';
import { findSecrets } from '../util/secrets.ts';
import { EXCLUDED_PATH } from './fixture.ts';
import type { Session } from './session.ts';

const MAX_TOTAL_MEGABYTES = 200;
const EXCLUDED_PROBLEM = 'can hold secrets or settings, so it is never added to a workspace.';
const LABEL_PROBLEM = 'would reveal the skill or the labels to the model.';

/** Returns a function that says why a file in `scope` must not be sent. It applies the rules of the fixture. */
async function createProblemFinder({ adapter, temporaryDirectory, host }: Session, scope: FileScope) {
  const { rootDirectory, skillDirectory = rootDirectory } = scope;
  const rootPaths = await listUnignoredFiles(rootDirectory, temporaryDirectory);
  // A project's skill is under the host's configuration directory, which the project may ignore as a whole.
  const skillPaths =
    skillDirectory === rootDirectory ? rootPaths : await listUnignoredFiles(skillDirectory, temporaryDirectory);
  const { isExcluded, createRestrictionFinder } = adapter.getFixturePolicy(rootDirectory);
  const findRestriction = createRestrictionFinder({
    files: rootPaths,
    workingDirectory: rootDirectory,
    isSeparate: false,
    managedSettings: host.managedSettings,
  });
  return (file: string): string | undefined => {
    const isInSkill = isInside(skillDirectory, file);
    const path = toRelativePath(isInSkill ? skillDirectory : rootDirectory, file);
    if (EXCLUDED_PATH.test(path) || isExcluded(path)) return EXCLUDED_PROBLEM;
    if (!(isInSkill ? skillPaths : rootPaths).includes(path)) return 'is ignored by git, so it may be private.';
    const restriction = findRestriction(toRelativePath(rootDirectory, file));
    if (!restriction) return hasTriggerLabels(file) ? LABEL_PROBLEM : undefined;
    const { cause, source } = restriction;
    const causeText = { rule: 'a permission rule', hook: 'a hook', 'invalid-settings': 'invalid settings' }[cause];
    return `is withheld from the model by ${causeText} in ${isAbsolute(source) ? toDisplayPath(source) : source}.`;
  };
}

function findContentProblem(bytes: Buffer): string | undefined {
  if (isGeneratedOutput(bytes)) return LABEL_PROBLEM;
  const [secret] = findSecrets(bytes.toString(isUtf8(bytes) ? 'utf8' : 'latin1'));
  return secret && `contains a secret (${secret.kind}) on line ${secret.line}.`;
}

/** Adds the contents of the files that `queries` name to `spec`. Throws for a file that the model must not see. */
export async function addCaseFiles(
  session: Session,
  spec: EnvironmentSpec,
  queries: EvalQuery[],
): Promise<EnvironmentSpec> {
  const queriesWithFiles = queries.filter(({ files }) => files);
  if (queriesWithFiles.length === 0) return spec;
  const caseFiles = new Map<string, FileContent>(spec.caseFiles);
  let byteCount = 0;
  for (const [evalSetFile, setQueries] of Map.groupBy(queriesWithFiles, ({ file }) => file)) {
    let source: { scope: FileScope; findProblem(file: string): string | undefined } | undefined;
    for (const query of setQueries) {
      for (const caseFile of query.files ?? []) {
        const { path, content } = caseFile;
        if (EXCLUDED_PATH.test(getWorkspacePath(caseFile))) throw createRowFileError(query, path, EXCLUDED_PROBLEM);
        if (content !== undefined || caseFiles.has(getCaseFileKey(caseFile))) continue;
        if (!source) {
          const scope = findFileScope(evalSetFile);
          source = { scope, findProblem: await createProblemFinder(session, scope) };
        }
        const file = locateRowFile(path, source.scope, query);
        const bytes = readRowFile(file, path, query);
        const isTargetSkill = spec.targetSkills.some((skill) => resolveRealPath(skill.file) === file);
        const problem = isTargetSkill ? LABEL_PROBLEM : (source.findProblem(file) ?? findContentProblem(bytes));
        if (problem)
          throw createRowFileError(query, path, `${problem} Remove it, or write sample content as { path: content }.`);
        byteCount += bytes.length;
        if (byteCount > MAX_TOTAL_MEGABYTES * 2 ** 20)
          throw createRowFileError(query, path, `${formatLimit(MAX_TOTAL_MEGABYTES, 'MB')} for the files of all rows.`);
        caseFiles.set(getCaseFileKey(caseFile), createFileContent(bytes));
      }
    }
  }
  return { ...spec, caseFiles };
}
