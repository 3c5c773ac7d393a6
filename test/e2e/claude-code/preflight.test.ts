import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createSkillFile, DESCRIPTION } from '../../support/eval-data.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { useInProcessCli } from '../../support/setup.ts';

useInProcessCli();

test.each([
  [
    'hidden',
    createSkillFile(DESCRIPTION, 'disable-model-invocation: true\n'),
    /SKILL\.md: disable-model-invocation hides/,
  ],
  ['restricted by paths', createSkillFile(DESCRIPTION, 'paths: "*.pdf"\n'), /hidden until .* \*\.pdf.*--fixture/],
])('a skill that is %s stops the command with the cause, before any model request', async (_, source, cause) => {
  const sandbox = await setUpEvalSandbox(['merge these'], undefined, { 'skills/pdf/SKILL.md': source });
  const { stderr, exitCode, requests } = await sandbox.runEval();
  expect(stderr).toMatch(cause);
  expect({ exitCode, requests }).toEqual({ exitCode: 2, requests: [] });
});

test('a skill that is shadowed by another with the same name stops the command with the cause', async () => {
  const sandbox = await setUpEvalSandbox(['merge these'], undefined, {
    'team/.claude/skills/pdf/SKILL.md': createSkillFile('Another'),
  });
  const wrapper = sandbox.writeShellScript('team-claude', `exec claude "$@" --add-dir "${join(sandbox.cwd, 'team')}"`);
  const { stderr, exitCode, requests } = await sandbox.runEval({ 'claude-path': wrapper });
  expect(stderr).toContain('another skill is listed as "pdf" instead');
  expect({ exitCode, requests }).toEqual({ exitCode: 2, requests: [] });
});

test.each([
  ['truncated for its length', 'Merge scans. '.repeat(150), {}, /only the first 153\d of 1949 characters/],
  [
    'omitted for the listing budget',
    'Merge scans. '.repeat(50),
    { skillListingBudgetFraction: 0.0001 },
    /only the skill's name/,
  ],
])('a description that is %s is measured as in real use, with a note', async (_, description, settings, note) => {
  const sandbox = await setUpEvalSandbox(['merge these'], undefined, {
    'skills/pdf/SKILL.md': createSkillFile(description),
  });
  sandbox.writeHomeFiles({ '.claude/settings.json': settings });
  const { result, exitCode } = await sandbox.runEval();
  expect(result.notes).toContainEqual(expect.stringMatching(note));
  expect(exitCode).toBe(0);
});

test('a query that would run a built-in command is rejected', async () => {
  const sandbox = await setUpEvalSandbox([]);
  const { stderr, exitCode } = await sandbox.runCli(['run-eval', 'skills/pdf', '--query', '/compact now']);
  expect(stderr).toContain('/compact runs a command');
  expect({ exitCode, requests: sandbox.model.requests }).toEqual({ exitCode: 2, requests: [] });
});
