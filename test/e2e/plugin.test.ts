import { cpSync, globSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT, readFiles } from '../support/sandbox.ts';
import { setUpSandbox } from '../support/setup.ts';

const SKILL_DIRECTORY = 'eval-sets/skill-trigger';

test('the marketplace installs only the skill and its eval set, and the model receives the skill', async () => {
  const sandbox = await setUpSandbox({ '../clone/node_modules/library/index.js': '' });
  const clone = join(sandbox.root, 'clone');
  for (const path of ['.claude-plugin', 'eval-sets', 'package.json', 'package-lock.json'])
    cpSync(join(ROOT, path), join(clone, path), { recursive: true });
  for (const args of [
    ['validate', clone],
    ['marketplace', 'add', clone],
    ['install', 'skill-trigger@skill-trigger'],
  ]) {
    const { exitCode, stdout, stderr } = await sandbox.runClaude(['plugin', ...args]);
    expect(exitCode, stdout + stderr).toBe(0);
  }

  const installedPaths = globSync('**/{node_modules,package.json,SKILL.md}', { cwd: join(sandbox.home, '.claude') });
  expect(installedPaths).toEqual([expect.stringMatching(/^plugins\/cache\/skill-trigger\/.*SKILL\.md$/)]);
  expect(readFiles(join(sandbox.home, '.claude', installedPaths[0], '..'))).toMatchObject(
    readFiles(join(ROOT, SKILL_DIRECTORY)),
  );

  await sandbox.runClaude(['-p', 'Why does my skill not trigger?']);
  const [, description] = readFileSync(join(ROOT, SKILL_DIRECTORY, 'SKILL.md'), 'utf8').match(/^description: (.*)/m);
  expect(JSON.stringify(sandbox.model.requests.map(({ request }) => request))).toContain(
    `skill-trigger:skill-trigger: ${description}`,
  );
});
