import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../support/sandbox.ts';
import { setUpSandbox } from '../../support/setup.ts';

const importSource = (name, path) => `import { ${name} } from ${JSON.stringify(join(ROOT, 'src', path))};`;

/** Each skill grows by one page. The number of free pages selects the write that is cut short. */
const PROGRAM = `
  import fs from 'node:fs';
  ${importSource('writeDescriptions', 'skills/edit-front-matter.ts')}
  ${importSource('findSkills', 'skills/find-skills.ts')}
  const files = ['skills/a/SKILL.md', 'skills/b/SKILL.md'];
  for (const file of files) {
    fs.mkdirSync(file.replace('/SKILL.md', ''), { recursive: true });
    fs.writeFileSync(file, '---\\ndescription: old\\n---\\n'.padEnd(8190, 'x'), { mode: 0o444 });
  }
  const edits = findSkills('skills').skills.map((skill) => [skill, 'a longer description']);
  const outcomes = [1, 3, 4, 5].map((pageCount) => {
    fs.rmSync('filler', { force: true });
    fs.writeFileSync('filler', Buffer.alloc((fs.statfsSync('.').bavail - pageCount) * 4096));
    let message = 'written';
    try {
      writeDescriptions(edits, { file: 'AGENTS.md', editedSource: 'y'.repeat(9000) });
    } catch (error) {
      message = error.message;
    }
    return [message, ...files.map((file) => fs.statSync(file).size), fs.readdirSync('.', { recursive: true }).length];
  });
  console.log(JSON.stringify({ outcomes, mode: fs.statSync(files[0]).mode & 0o777 }));`;

test('on a nearly full disk, all files are written completely or none is changed', async ({ skip }) => {
  const sandbox = await setUpSandbox();
  const script =
    '[ "$(getconf PAGESIZE)" = 4096 ] && mount -t tmpfs -o size=128k tmpfs "$PWD" || exit 77; cd "$PWD" && exec "$@"';
  const runOnSmallDisk = (...args) =>
    sandbox.runProgram('unshare', ['--map-root-user', '--mount', 'sh', '-c', script, 'sh', ...args]);
  const probe = await runOnSmallDisk('true').catch(() => undefined);
  skip(probe?.exitCode !== 0, 'a small disk needs a private mount namespace, and pages of 4 kB');
  const { stdout, stderr } = await runOnSmallDisk(process.execPath, '--input-type=module', '-e', PROGRAM);
  expect(stderr).toBe('');
  expect(JSON.parse(stdout)).toEqual({
    outcomes: [
      ['skills/a/SKILL.md: cannot be written (ENOSPC).', 8190, 8190, 6],
      ['skills/b/SKILL.md: cannot be written (ENOSPC).', 8190, 8190, 6],
      ['AGENTS.md: cannot be written (ENOSPC).', 8190, 8190, 6],
      ['written', 8209, 8209, 7],
    ],
    mode: 0o444,
  });
});
