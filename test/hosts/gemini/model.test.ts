import { expect, test } from 'vitest';
import { setUpHarnessSandbox } from '../support/sandbox.ts';
import { harness } from './harness.ts';

test.each([
  [undefined, [expect.stringContaining('so all runs use pro')]],
  [[harness.model], []],
])('with the models %j, a note says whether the model is pinned', async (models, expectedNotes) => {
  const sandbox = await setUpHarnessSandbox(harness);
  const notes = [];
  await sandbox.connectHost({ models, addNote: (note) => notes.push(note) });
  expect(notes).toEqual(expectedNotes);
});
