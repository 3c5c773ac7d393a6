import { expect, test } from 'vitest';
import { createSkillFile, DESCRIPTION } from '../../support/eval-data.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';

async function expectRejection(sandbox, message) {
  const { stderr, exitCode, requests } = await sandbox.runEval();
  expect(stderr).toMatch(message);
  expect({ exitCode, requests }).toEqual({ exitCode: 2, requests: [] });
}

test.each([
  ['invalid YAML', createSkillFile('"Merge" and split'), /SKILL\.md, line 2: /],
  ['below a blank line', `\n${createSkillFile(DESCRIPTION)}`, /SKILL\.md, line \d: /],
])('front matter that is %s stops the command with the cause, before any model request', async (_, source, cause) => {
  await expectRejection(await setUpEvalSandbox(['merge these'], undefined, { 'skills/pdf/SKILL.md': source }), cause);
});

test('a skill that is hidden by a command of its plugin stops the command with the cause', async () => {
  const sandbox = await setUpEvalSandbox(['merge these'], undefined, {
    '.claude-plugin/plugin.json': { name: 'office' },
    'commands/pdf.md': createSkillFile('Run the skill'),
  });
  await expectRejection(sandbox, 'the command commands/pdf.md is listed instead');
});

test('a query that mentions a file outside the workspace is rejected before any run', async () => {
  const sandbox = await setUpEvalSandbox([]);
  sandbox.writeHomeFiles({ 'diary.txt': 'A private diary', 'my diary.txt': 'A private diary' });
  for (const mention of [
    `@${sandbox.home}/diary.txt,`,
    '@~/diary.txt#L1',
    '@"~/my diary.txt"',
    '@../../../../home',
    '@" ~/diary.txt"',
    '@a.txt、@~/diary.txt',
  ]) {
    sandbox.writeFiles({ 'queries.json': [{ query: `merge ${mention} please`, should_trigger: true }] });
    await expectRejection(sandbox, /queries\.json, .*would send a file from outside the workspace/);
  }
});
