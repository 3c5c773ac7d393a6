import { expect, test } from 'vitest';
import { setUpCheckSandbox } from '../support/check-sandbox.ts';
import { createCommentedSkillFile, routeByFirstWord } from '../support/collection.ts';
import { replyWithText } from '../support/model.ts';

test("the retest restores the baseline's description, imported instructions and settings, on a model with [1m]", async () => {
  const padding = 'word '.repeat(280).trim();
  const files = {
    // With a 200k context window these descriptions are truncated, so the last word of `pdf` is not listed.
    ...Object.fromEntries(
      [...'abcdefgh'].map((name) => [`.claude/skills/${name}/SKILL.md`, createCommentedSkillFile(padding)]),
    ),
    '.claude/skills/pdf/SKILL.md': createCommentedSkillFile(`${padding} merge`),
    '.claude/skills/pdf/triggers.json': [{ query: 'merge these', should_trigger: true }],
    '.claude/settings.json': { language: 'Esperanto' },
    'CLAUDE.md': '@docs/routing.md',
    'docs/routing.md': 'Prefer the scan tools.',
  };
  const script = (context) =>
    ['Prefer the scan tools.', 'Esperanto'].every((text) => JSON.stringify(context.request).includes(text))
      ? routeByFirstWord(context)
      : replyWithText('No.');
  const sandbox = await setUpCheckSandbox(files, script, ['.claude/skills/pdf']);
  await sandbox.runGit('init');
  await sandbox.runGit('add', '-A');
  await sandbox.updateBaseline(['--model=claude-opus-4-6[1m]']);
  sandbox.writeFiles({
    '.claude/skills/pdf/SKILL.md': createCommentedSkillFile(padding),
    '.claude/settings.json': {},
    'docs/routing.md': 'Use no skills.',
  });
  const { exitCode, result } = await sandbox.runCheck();
  expect([exitCode, result.models[0]]).toMatchObject([
    1,
    {
      model: 'claude-opus-4-6[1m]',
      project_changes: [{ name: 'docs/routing.md' }, { name: '.claude/settings.json', keys: ['language'] }],
      findings: [{ kind: 'regression', pairs: { old: Array(5).fill(true), new: Array(5).fill(false) } }],
    },
  ]);
});
