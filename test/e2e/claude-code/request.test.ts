import { expect, test } from 'vitest';
import { createSkillFile } from '../../support/eval-data.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { useInProcessCli } from '../../support/setup.ts';

useInProcessCli();

test('--description is listed even if the personal skills contain an older copy', async () => {
  const sandbox = await setUpEvalSandbox(['merge these']);
  sandbox.writeHomeFiles({ '.claude/skills/pdf/SKILL.md': createSkillFile('The older wording') });
  const { result, requests } = await sandbox.runEval({ description: 'A candidate: "new" #1' });
  expect(requests[0].listing).toContain('- pdf: A candidate: "new" #1\n');
  expect(JSON.stringify(requests)).not.toMatch(/The older wording|Merge, split/);
  expect(result).toMatchObject({ description: 'A candidate: "new" #1', summary: { passed: 1 } });
});

test('a query reaches the model unchanged', async () => {
  const queries = [
    '--version is wrong',
    '-p',
    'first line\n\n  second "line"\n$(third) `line`',
    'このPDFを結合してください 📎',
    '!touch made-by-query',
    '# remember this',
    '/srv/scans/a.pdf is corrupt',
  ];
  const sandbox = await setUpEvalSandbox(queries);
  const { requests, exitCode, stderr } = await sandbox.runEval();
  expect(requests.map(({ query }) => query).sort()).toEqual(queries.toSorted());
  expect(exitCode, stderr).toBe(0);
});
