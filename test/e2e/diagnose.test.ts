import { expect, test } from 'vitest';
import { createSkillFile, DESCRIPTION } from '../support/eval-data.ts';
import { setUpSandbox } from '../support/setup.ts';

const PERSONAL = '../home/.claude';

test('diagnose finds a full listing without a run, and with its remedy the skill triggers', async () => {
  const sandbox = await setUpSandbox({
    [`${PERSONAL}/settings.json`]: { skillListingBudgetFraction: 0.001 },
    [`${PERSONAL}/skills/pdf/SKILL.md`]: createSkillFile(DESCRIPTION),
  });
  async function runDiagnose() {
    const args = ['diagnose', 'pdf', '--query', 'merge and split these PDF files', '--offline'];
    const { exitCode, stdout } = await sandbox.runCli(args);
    return { exitCode, ...JSON.parse(stdout) };
  }

  const result = await runDiagnose();
  expect(result).toMatchObject({ exitCode: 1, causes: [{ kind: 'listing-budget' }], spend: { runs: 0 } });
  sandbox.writeFiles({ [`${PERSONAL}/settings.json`]: `{ ${result.causes[0].remedy} }` });
  expect(await runDiagnose()).toMatchObject({ exitCode: 0, status: 'triggers', spend: { runs: 5 } });
});
