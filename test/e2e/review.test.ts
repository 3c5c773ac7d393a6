import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createSkillFile } from '../support/eval-data.ts';
import { setUpSandbox } from '../support/setup.ts';

const SET_FILE = 'pdf/evals/triggers.csv';

test('review shows the result of run-eval, saves an edit, and reports it on SIGINT', async () => {
  const sandbox = await setUpSandbox({
    'pdf/SKILL.md': createSkillFile('Merge PDFs'),
    [SET_FILE]: 'query,should_trigger\nmerge these,true\n',
  });
  await sandbox.runCli(['run-eval', 'pdf', '--runs-per-query', '1']);
  const command = sandbox.spawnCli(['review', 'pdf']);
  onTestFinished(() => command.kill());
  let stderr = '';
  command.stderr.on('data', (chunk) => {
    stderr += chunk;
  });
  await expect.poll(() => stderr, { timeout: 60_000 }).toContain('Ctrl+C');
  const url = new URL(/http:\S+/.exec(stderr)[0]);

  const [{ file, revision, rows }] = (await (await fetch(`${url}state`)).json()).sets;
  expect(rows).toMatchObject([{ query: 'merge these', result: { hasTriggered: false, runCount: 1 } }]);
  const updates = [{ id: rows[0].id, query: 'merge, please' }];
  const body = JSON.stringify({ file, revision, updates, deletedIds: [], addedRows: [] });
  await fetch(`${url}save`, { method: 'POST', headers: { origin: url.origin }, body });
  command.kill('SIGINT');

  const { exitCode, stdout } = await command;
  expect([exitCode, JSON.parse(stdout).files]).toEqual([0, [{ file: SET_FILE, added: 0, edited: 1, deleted: 0 }]]);
  expect(sandbox.readFile(SET_FILE)).toBe('query,should_trigger\n"merge, please",true\n');
});

test.runIf(process.platform === 'linux')("the browser's argument is a private file, and has no token", async () => {
  const sandbox = await setUpSandbox({
    'pdf/SKILL.md': createSkillFile('Merge PDFs'),
    [SET_FILE]: 'query,should_trigger\nmerge,true\n',
  });
  const argumentFile = join(sandbox.cwd, 'arguments');
  const BROWSER = sandbox.writeShellScript(
    'browser',
    `printf %s "$*" > ${argumentFile}.new; mv ${argumentFile}.new ${argumentFile}`,
  );
  const command = sandbox.spawnCli(['review', 'pdf', '--open'], { env: { BROWSER } });
  onTestFinished(() => command.kill());
  await expect.poll(() => existsSync(argumentFile), { timeout: 60_000 }).toBe(true);
  const pageFile = sandbox.readFile(argumentFile);
  const [, url] = /url=([^"]+)/.exec(sandbox.readFile(pageFile));
  expect(pageFile).not.toContain(new URL(url).pathname.replaceAll('/', ''));
  expect([statSync(dirname(pageFile)).mode & 0o077, (await fetch(url)).status]).toEqual([0, 200]);
  command.kill('SIGINT');
  await command;
  expect(existsSync(pageFile)).toBe(false);
});
