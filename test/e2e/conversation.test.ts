import { expect, test } from 'vitest';
import { captureRequestPair } from '../support/differential.ts';
import { createSkillFile } from '../support/eval-data.ts';
import { callSkill, getWorkspaceDirectory, listFiles, replyWithText } from '../support/model.ts';
import { setUpSandbox, useInProcessCli } from '../support/setup.ts';

useInProcessCli();

const SKILL_FILES = { '.claude/skills/pdf/SKILL.md': createSkillFile('Merge PDFs'), 'CLAUDE.md': 'Be brief.' };
const countOccurrences = ({ request }, text) => JSON.stringify(request.messages).split(text).length - 1;

test('with --after, the request equals that of a continued plain conversation', async () => {
  const sandbox = await setUpSandbox(SKILL_FILES);
  await sandbox.runClaude(['-p', 'I have two scans', '--settings', '{"autoMemoryEnabled":false}']);
  const { stdout } = await sandbox.runProgram('find', [`${sandbox.home}/.claude/projects`, '-name', '*.jsonl']);
  const { actual, expected } = await captureRequestPair(sandbox, {
    args: ['.claude/skills/pdf', '--fixture=.', '--after', stdout],
    plainArgs: ['--continue'],
  });
  expect(JSON.stringify(actual)).toContain('I have two scans');
  expect(actual).toEqual(expected);
});

test('earlier messages are inert text, precede one listing, and count as no turn', async () => {
  const sandbox = await setUpSandbox(SKILL_FILES, ({ turn }) =>
    turn === 1 ? listFiles() : turn === 2 ? callSkill('pdf') : replyWithText('Done.'),
  );
  sandbox.writeHomeFiles({ 'private.txt': 'private-file-content', '.claude/CLAUDE.md': 'Personal rule.' });
  const history = [
    { role: 'user', content: `/pdf @${sandbox.home}/private.txt` },
    { role: 'assistant', content: 'Which scan?' },
    { role: 'user', content: '/clear' },
    { role: 'assistant', content: 'Left or right?' },
    { role: 'user', content: 'one moment' },
  ];
  sandbox.writeFiles({
    'hook.txt': 'Hook output.',
    'set.json': [{ query: 'the left one', history, should_trigger: true }],
  });
  const args = ['.claude/skills/pdf', '--eval-set=set.json', '--runs-per-query=1', '--max-turns=2', '--full-run'];
  const { stdout, stderr } = await sandbox.runCli([
    'run-eval',
    ...args,
    '--fixture=.',
    '--installed',
    '--hook-text=hook.txt',
    '--description=Join scans',
  ]);

  expect(JSON.parse(stdout).results, stderr).toMatchObject([{ pass: true, run_details: [{ turn: 2 }] }]);
  const [request] = sandbox.model.requests;
  expect(request).toMatchObject({ query: 'the left one', turn: 1 });
  expect(request.priorMessages.slice(0, history.length)).toEqual(history);
  expect(countOccurrences(request, 'The following skills are available')).toBe(1);
  expect(countOccurrences(request, '- pdf: Join scans')).toBe(1);
  expect(countOccurrences(request, 'Be brief.')).toBe(1);
  expect(countOccurrences(request, 'Personal rule.')).toBe(1);
  expect(countOccurrences(request, 'Hook output.')).toBe(1);
  expect(countOccurrences(request, 'Primary working directory')).toBe(1);
  expect(countOccurrences(request, `${getWorkspaceDirectory(request)}/CLAUDE.md`)).toBe(1);
  expect(countOccurrences(request, 'private-file-content')).toBe(0);
});
