import { expect, test } from 'vitest';
import { createSkillFile } from '../../support/eval-data.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { callSkill } from '../../support/model.ts';

test('a hit counts even if the skill name looks like a key or is the value of a secret variable', async () => {
  const name = 'sk-plugin-builder';
  const sandbox = await setUpEvalSandbox(['merge these'], () => callSkill(name), {
    [`skills/${name}/SKILL.md`]: createSkillFile('Plugins'),
  });
  const { result } = await sandbox.runEval({ 'skill-path': `skills/${name}` }, { env: { CACHE_KEY: name } });
  expect(result.results).toMatchObject([{ triggers: 1, pass: true }]);
});

test('several skills under test share each run, and every call counts', async () => {
  const sandbox = await setUpEvalSandbox([], () => [callSkill('docx'), callSkill('pdf')], {
    'skills/docx/SKILL.md': createSkillFile('Write Word files'),
    'queries.json': [
      { query: 'merge these', expected_skill: 'pdf' },
      { query: 'write a letter', expected_skill: 'docx' },
    ],
  });
  const { result, requests } = await sandbox.runEval({ 'skill-path': 'skills' });
  expect(requests).toHaveLength(2);
  expect(result.results.filter((row) => row.should_trigger)).toMatchObject([
    { skill: 'pdf', pass: true },
    { skill: 'docx', pass: true },
  ]);
});
