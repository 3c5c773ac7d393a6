import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { captureRequestPair } from '../../support/differential.ts';
import { createSkillFile, DESCRIPTION } from '../../support/eval-data.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { callBash, callSkill, callTool, getToolResults } from '../../support/model.ts';
import { readFiles } from '../../support/sandbox.ts';
import { setUpSandbox } from '../../support/setup.ts';

const callWrite = (file_path) => callTool('Write', { file_path, content: 'new' });

test("a full run applies Write and Edit to a copy of the row's workspace, and to nothing else", async () => {
  const replies = () => [
    callTool('Read', { file_path: 'notes.txt' }),
    [
      callTool('Edit', { file_path: 'notes.txt', old_string: 'original', new_string: 'edited' }),
      callWrite('src/new.txt'),
      ...['.git/config', '.claude/settings.json', '.mcp.json', join(sandbox.cwd, 'app/other.txt')].map(callWrite),
      callBash('touch shell.txt'),
    ],
    [callBash('cat notes.txt src/new.txt row.txt'), callBash('git status --short')],
    callSkill('pdf'),
  ];
  const sandbox = await setUpEvalSandbox([], ({ turn }) => replies()[turn - 1], {
    'app/notes.txt': 'original ',
    'queries.json': [{ query: 'fix it', should_trigger: true, files: { 'row.txt': ' row' } }],
  });
  const runGit = (...args) => execFileSync('git', ['-C', join(sandbox.cwd, 'app'), ...args], { env: sandbox.env });
  runGit('init', '--quiet');
  runGit('add', '.');
  runGit('-c', 'user.name=Test', '-c', 'user.email=test@example.com', 'commit', '--quiet', '--message=Add notes');
  const originalFiles = readFiles(join(sandbox.cwd, 'app'));
  const flags = { fixture: 'app', 'full-run': true, 'runs-per-query': 2, 'all-runs': true };
  const { result, requests, stderr } = await sandbox.runEval(flags);

  expect(result.results[0], stderr).toMatchObject({ triggers: 2, runs: 2 });
  expect(requests.filter(({ turn }) => turn === 4).map(getToolResults)).toEqual(
    Array(2).fill([
      expect.stringContaining('original'),
      expect.stringContaining('has been updated'),
      expect.stringContaining('File created'),
      ...Array(4).fill(expect.stringMatching(/cannot be edited here|has not been read/)),
      expect.stringContaining('denied'),
      'edited new row',
      expect.stringMatching(/M notes\.txt\n\?\? row\.txt\n\?\? src\/$/),
    ]),
  );
  expect(readFiles(join(sandbox.cwd, 'app'))).toEqual(originalFiles);
  expect(Object.keys(readFiles(sandbox.home)).filter((path) => /file-history|projects/.test(path))).toEqual([]);
  expect(readdirSync(sandbox.tmp)).toEqual([]);
});

test('the request of a full run equals that of the plain CLI', async () => {
  const sandbox = await setUpSandbox({ '.claude/skills/pdf/SKILL.md': createSkillFile(DESCRIPTION) });
  const { actual, expected } = await captureRequestPair(sandbox, { args: ['.claude/skills/pdf', '--full-run'] });
  expect(actual).toEqual(expected);
});
