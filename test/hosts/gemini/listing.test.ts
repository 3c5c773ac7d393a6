import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findHostListingIssues } from '../../../src/session/host-listing.ts';
import { readSkill } from '../../../src/skills/read-skill.ts';
import { setUpHarnessSandbox } from '../support/sandbox.ts';
import { harness } from './harness.ts';

const LONG_TEXT = 'word '.repeat(1000).trim();
/** Each case is `name: [file, listed text or expected issue]`. */
const CASES = {
  colon: ['---\nname: colon\ndescription: Use when: x\n---\n', 'Use when: x'],
  bom: ['\ufeff---\r\nname: bom\r\ndescription: Text\r\n---\r\n', 'Text'],
  long: [`---\nname: long\ndescription: ${LONG_TEXT}\n---\n`, LONG_TEXT],
  markup: ['---\nname: markup\ndescription: |-\n  </description> & "b"\n  c\n---\n', '</description> & "b"\nc'],
  renamed: ['---\nname: "a:b"\ndescription: Text\n---\n', 'Text'],
  manual: ['---\nname: manual\ndescription: Text\ndisable-model-invocation: true\n---\n', 'Text'],
  'no-name': ['---\ndescription: Text\n---\n', { key: 'name', message: expect.stringContaining('without "name"') }],
  'no-text': ['---\nname: no-text\n---\nBody\n', { message: expect.stringContaining('without "description"') }],
  'blank-line': ['\n---\nname: blank-line\ndescription: Text\n---\n', { line: 1 }],
};

test('a skill is listed whole or dropped, and a dropped one names the line to change', async () => {
  const files = Object.entries(CASES).map(([name, [text]]) => [`cases/${name}/SKILL.md`, text]);
  const sandbox = await setUpHarnessSandbox(harness, undefined, Object.fromEntries(files));
  const skills = files.map(([path]) => readSkill(join(sandbox.cwd, path)));
  const { preflight } = await sandbox.prepareEnvironment({ competitorSkills: skills });
  for (const skill of skills) {
    const [, expected] = CASES[skill.directoryName];
    const entry = preflight.listing.find(({ name }) => name === skill.listedName);
    const issues = findHostListingIssues(harness.adapter, preflight, skill, entry);
    if (typeof expected === 'string') expect.soft([entry?.text, issues], skill.directoryName).toEqual([expected, []]);
    else expect.soft(issues, skill.directoryName).toMatchObject([{ kind: 'hidden', ...expected }]);
  }
});
