import { expect, test } from 'vitest';
import { captureRequestPair } from '../../support/differential.ts';
import { createSkillFile } from '../../support/eval-data.ts';
import { setUpSandbox, useInProcessCli } from '../../support/setup.ts';

useInProcessCli();

const SKILL_PATH = '.claude/skills/pdf';
const RULE = 'Use the pdf skill for `$(scans)` é.';

test.each([
  ['CLAUDE.md', ''],
  ['CLAUDE.md', 'Own text.'],
  ['.claude/CLAUDE.md', 'Own text.'],
  ['AGENTS.md', 'Own text.'],
])('--instructions equals a committed addition to %s with %j', async (path, ownText) => {
  const sandbox = await setUpSandbox({
    [`${SKILL_PATH}/SKILL.md`]: createSkillFile('Merge PDFs'),
    ...(ownText && { [path]: `${ownText}\n` }),
  });
  sandbox.writeHomeFiles({ 'rule.md': `\uFEFF${RULE}\r\n` });
  const runShell = (command) => sandbox.runProgram('sh', ['-ec', command]);
  await runShell(`git init; git config user.name Tester; git config user.email t@example.com
    git add -A; git commit -m Start`);
  const { actual, expected } = await captureRequestPair(sandbox, {
    args: [SKILL_PATH, '--instructions', `${sandbox.home}/rule.md`],
    async preparePlain() {
      if (ownText) expect(sandbox.readFile(path)).toBe(`${ownText}\n`);
      sandbox.writeFiles({ [path]: `${ownText && `${ownText}\n\n`}${RULE}\n` });
      await runShell('git add -A; git commit --amend -m Start');
    },
  });
  expect(actual).toEqual(expected);
  expect(JSON.stringify(actual.messages)).toContain(RULE);
});
