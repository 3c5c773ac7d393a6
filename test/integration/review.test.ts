import { expect, test } from 'vitest';
import { review } from '../../src/index.ts';
import { createSkillFile } from '../support/eval-data.ts';
import { setUpSandbox } from '../support/setup.ts';

const FILES = {
  'skills/pdf/SKILL.md': createSkillFile('Merge PDFs'),
  'skills/docx/SKILL.md': createSkillFile('Write letters'),
  'misc/pdf/triggering.json': [{ query: 'merge these', should_trigger: true }],
  'misc/docx/triggering.json': '[{ "query": "write", "should_trigger": maybe }]',
};

test('a pattern gives each skill its set, and an invalid set does not hide the others', async () => {
  const sandbox = await setUpSandbox(FILES);
  const state = await sandbox.runInProcess(async () => {
    const controller = new AbortController();
    const { promise, resolve } = Promise.withResolvers();
    const finished = review({
      evalSet: 'misc/{skill}/triggering.json',
      signal: controller.signal,
      onProgress: resolve,
    });
    const { url } = await Promise.race([promise, finished]);
    const body = await (await fetch(`${url}state`)).json();
    controller.abort();
    expect((await finished).files).toEqual([]);
    return body;
  });
  expect(state.sets).toMatchObject([
    { skillNames: ['docx'], error: expect.stringContaining('misc/docx/triggering.json, line 1') },
    { skillNames: ['pdf'], rows: [{ query: 'merge these' }] },
  ]);
});

test.each([
  [[], "review --skill-path . --eval-set 'misc/{skill}/triggering.json'"],
  [['--only', 'docx', '--eval-set', 'misc/docx/triggering.json'], 'line 1: not valid JSON'],
  [['skills/pdf', '--proposals', 'misc/pdf/triggering.json'], 'not a proposal file'],
])('review %j exits before it serves a page', async (args, message) => {
  const { exitCode, stderr } = await (await setUpSandbox(FILES)).runCli(['review', ...args]);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(message)]);
});
