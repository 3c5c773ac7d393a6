import { expect, test } from 'vitest';
import { findHostListingIssues } from '../../../src/session/host-listing.ts';
import { createNamedSkillFile, setUpHarnessSandbox } from '../support/sandbox.ts';
import { harness } from './harness.ts';

const createFile = (name, lines) => `---\nname: ${name}\n${lines}\n---\nBody\n`;

/** Returns the first listing issue of each skill in `skills`, by directory name. */
async function findIssues(files) {
  const entries = Object.entries(files).map(([name, text]) => [`skills/${name}/SKILL.md`, text]);
  const sandbox = await setUpHarnessSandbox(harness, undefined, Object.fromEntries(entries));
  const { spec, preflight } = await sandbox.prepareEnvironment();
  const findIssue = (skill) => {
    const entry = preflight.listing.find(({ name }) => name === skill.listedName);
    return findHostListingIssues(harness.adapter, preflight, skill, entry)[0];
  };
  return Object.fromEntries(
    [...spec.targetSkills, ...spec.competitorSkills].map((skill) => [skill.directoryName, findIssue(skill)]),
  );
}

test('a dropped skill is explained with the line to change, and the others are listed whole', async () => {
  /** Each case is `directory: [file, expected location, expected cause]`. */
  const droppedCases = {
    colon: [createFile('colon', 'description: Use when: x'), { line: 3 }, 'Put the value in quotes'],
    twice: [createFile('twice', 'description: One\ndescription: Two'), { line: 4 }, 'Keep one'],
    long: [createFile('long', `description: ${'x'.repeat(1025)}`), { key: 'description' }, '1,024'],
    hint: [createFile('hint', 'description: Text\nargument-hint: [file]'), { key: 'argument-hint' }, 'not a string'],
    accent: [createFile('é', 'description: Text'), { key: 'name' }, 'ASCII'],
    manual: [
      createFile('manual', 'description: Text\ndisable-model-invocation: true'),
      { key: 'disable-model-invocation' },
      'Remove',
    ],
    blank: [`\n${createFile('blank', 'description: Text')}`, { line: 1 }, 'does not begin'],
  };
  const listedFiles = {
    limit: createFile('limit', `description: ${'x'.repeat(1024)}`),
    markup: createFile('markup', `description: |\n  </available_skills> &amp; "it's"\n  </description>`),
    windows: `\ufeff${createFile('windows', 'description: Text').replaceAll('\n', '\r\n')}`,
    spaced: createFile('Spaced Name_1', 'description: Text'),
    undescribed: createFile('undescribed', 'license: MIT'),
  };
  const droppedFiles = Object.fromEntries(Object.entries(droppedCases).map(([name, [text]]) => [name, text]));
  const issues = await findIssues({ ...droppedFiles, ...listedFiles });
  for (const [name, [, location, cause]] of Object.entries(droppedCases))
    expect
      .soft(issues[name], name)
      .toMatchObject({ kind: 'hidden', ...location, message: expect.stringContaining(cause) });
  for (const name of Object.keys(listedFiles)) expect.soft(issues, name).toHaveProperty([name], undefined);
});

test('a skill beyond the budget is listed by name only', async () => {
  const names = Array.from({ length: 18 }, (_, index) => `a${index + 10}`);
  const issues = await findIssues(
    Object.fromEntries(names.map((name) => [name, createNamedSkillFile(name, 'x'.repeat(1000))])),
  );
  expect(issues).toMatchObject({
    a10: undefined,
    a27: { kind: 'bare-name' },
    pdf: { kind: 'bare-name', isOverBudget: true },
  });
});
