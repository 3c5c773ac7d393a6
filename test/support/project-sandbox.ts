import { join } from 'node:path';
import { expect } from 'vitest';
import { createSkillFile, DESCRIPTION } from './eval-data.ts';
import { setUpEvalSandbox } from './eval-sandbox.ts';
import { callBash, getToolResults, respondByTurn } from './model.ts';
import { writeFiles } from './sandbox.ts';

const QUERY = 'list the files';
/** The files that make the workspace a repository. */
const GIT_PATH = /(^|\/)\.git\/|^\.claude\/\.gitignore$/;

/** Creates an eval sandbox with `files` and a skill in the project `app`. The model lists all files and makes `calls`. */
export async function setUpProjectSandbox(files, calls = []) {
  const script = respondByTurn({
    [QUERY]: [[callBash('find . -not -type d'), ...calls]],
  });
  const sandbox = await setUpEvalSandbox([QUERY], script);
  const cwd = join(sandbox.cwd, 'app');
  writeFiles(cwd, { '.claude/skills/pdf/SKILL.md': createSkillFile(DESCRIPTION), ...files });
  /** Like `runEval`, and adds the `paths` in the workspace and the `toolResults` of `calls`. */
  async function listWorkspace(flags) {
    const output = await sandbox.runEval(flags);
    expect(output.exitCode, output.stderr).toBe(0);
    const [fileList, ...toolResults] = getToolResults(output.requests[1]);
    const paths = fileList.replace(/^\.\//gm, '').split('\n');
    return { ...output, paths: paths.filter((path) => !GIT_PATH.test(path)).sort(), toolResults };
  }
  return { ...sandbox, listWorkspace, runGit: (...args) => sandbox.runProgram('git', args, { cwd }) };
}
