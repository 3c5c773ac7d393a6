import { expect, test } from 'vitest';
import { createSkillFile } from '../../support/eval-data.ts';
import { callSkill, replyWithText } from '../../support/model.ts';
import { setUpSandbox } from '../../support/setup.ts';

const SKILL_FILES = {
  'skills/pdf/SKILL.md': createSkillFile('Merge PDFs'),
  'skills/docx/SKILL.md': createSkillFile('Edit documents', 'name: word\n'),
};

/** The model calls the skill that the last word of the query names. */
function callNamedSkill({ query }) {
  const skill = query.split(' ').at(-1);
  return ['pdf', 'docx'].includes(skill) ? callSkill(skill) : replyWithText('Done.');
}

test.each(['skills', 'skills/pdf'])('any listed or acceptable skill passes its row in %s', async (skillPath) => {
  const rows = [
    { query: 'convert with pdf', expected_skill: ['pdf', 'word'] },
    { query: 'convert with docx', expected_skill: ['pdf', 'word'] },
    { query: 'print with pdf', expected_skill: 'slides', acceptable_skills: ['pdf'] },
    { query: 'say nothing', expected_skill: ['none', 'pdf'] },
  ];
  const sandbox = await setUpSandbox({ ...SKILL_FILES, 'evals/triggers.json': rows }, callNamedSkill);
  const { exitCode, stdout } = await sandbox.runCli(['run-eval', skillPath]);
  const results = JSON.parse(stdout).results.filter(({ skill }) => skill === 'pdf');
  expect([exitCode, results.map(({ query, pass }) => [query, pass])]).toEqual([
    0,
    [
      ['convert with pdf', true],
      ['convert with docx', true],
    ],
  ]);
});

test('the plan counts positives and negatives', async () => {
  const rows = [['pdf', 'docx'], 'pdf', null].map((expected_skill, index) => ({ query: `q ${index}`, expected_skill }));
  const sandbox = await setUpSandbox({ ...SKILL_FILES, 'evals/triggers.json': rows });
  const { stdout, stderr } = await sandbox.runCli(['run-eval', '.', '--dry-run']);
  expect(JSON.parse(stdout)).toMatchObject({ queries: 3, positives: 2, negatives: 1 });
  expect(stderr).toContain('3 queries (2 positive, 1 negative)');
});
