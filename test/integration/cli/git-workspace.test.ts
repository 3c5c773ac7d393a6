import { execaSync } from 'execa';
import { expect, test } from 'vitest';
import { isolateGitVariables } from '../../../src/util/git.ts';
import { createSkillFile } from '../../support/eval-data.ts';
import { installFakeQualityCases } from '../../support/fake-quality-cases.ts';
import { callSkill, getWorkspaceDirectory, replyWithText } from '../../support/model.ts';
import { setUpSandbox } from '../../support/setup.ts';

const SKILL_PATH = '.claude/skills/commit';
const ROWS = [
  { query: 'commit this', should_trigger: true, files: { a: 'new\n', added: 'text' } },
  { query: 'cook dinner', should_trigger: false },
];
const CLEAN_STATUSES = { 'commit this': '## main\n M a\n?? added', 'cook dinner': '## main' };

test.each([
  [['run-eval'], { 'commit this': '## topic\nAM a\n?? added\n?? b', 'cook dinner': '## topic\nA  a\n?? b' }],
  [['check', '--update'], CLEAN_STATUSES],
  [['pack', '--package-version', '1.0.0'], CLEAN_STATUSES],
])("%j has its git state, and a row's files are changes", async (command, expectedStatuses) => {
  installFakeQualityCases();
  const statuses = {};
  const files = {
    [`${SKILL_PATH}/SKILL.md`]: createSkillFile('Commits changes. Use when asked to commit.', 'name: commit\n'),
    [`${SKILL_PATH}/evals/triggers.json`]: ROWS,
    a: 'old\n',
    b: 'text',
  };
  const sandbox = await setUpSandbox(files, (context) => {
    const options = { cwd: getWorkspaceDirectory(context), env: isolateGitVariables(sandbox.env), extendEnv: false };
    statuses[context.query] = execaSync('git', ['status', '--short', '--branch'], options).stdout;
    return context.query === 'commit this' ? callSkill('commit') : replyWithText('Done.');
  });
  const commit = 'git -c user.name=T -c user.email=t@example.com commit --allow-empty -m First';
  await sandbox.runProgram('sh', ['-ec', `git init -b topic; ${commit}; git add a`]);
  const { stderr } = await sandbox.runCli([...command, SKILL_PATH]);
  expect(statuses, stderr).toEqual(expectedStatuses);
});
