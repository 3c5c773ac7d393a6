import { expect, test } from 'vitest';
import { createSkillFile, DESCRIPTION, labelQueries } from '../support/eval-data.ts';
import { callSkill, replyWithText } from '../support/model.ts';
import { setUpSandbox } from '../support/setup.ts';

const RULE = 'Use pdf for every scan.';

test('compare sends the instructions of a variant only in the runs of that variant', async () => {
  const sandbox = await setUpSandbox(
    {
      'skills/pdf/SKILL.md': createSkillFile(DESCRIPTION),
      'skills/pdf/triggers.json': labelQueries(['merge these scans']),
      'routing.md': RULE,
    },
    ({ request }) => (JSON.stringify(request).includes(RULE) ? callSkill('pdf') : replyWithText('Done.')),
  );
  const args = ['compare', 'skills/pdf', '--variant', 'instructions=routing.md', '--runs-per-query', '1'];
  const { exitCode, stdout } = await sandbox.runCli(args);
  expect(exitCode).toBe(0);
  expect(JSON.parse(stdout).variants).toMatchObject([
    { name: 'current', trigger_rates: { positives: 0 } },
    { name: 'instructions', gained: [{ query: 'merge these scans' }], inconclusive_reason: 'no-negatives' },
  ]);
});
