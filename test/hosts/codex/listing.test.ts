import { expect, test } from 'vitest';
import { findHostListingIssues } from '../../../src/session/host-listing.ts';
import { getKeyLine } from '../../../src/skills/edit-front-matter.ts';
import { createNamedSkillFile, setUpHarnessSandbox } from '../support/sandbox.ts';
import { harness } from './harness.ts';

const createFile = (frontMatter) => `---\n${frontMatter}\n---\nBody\n`;

/** Returns `kind, line N: message` by skill, or `whole`. */
async function inspectSkills(files) {
  const sandbox = await setUpHarnessSandbox(harness, undefined, files);
  const { spec, preflight } = await sandbox.prepareEnvironment({ skillPath: 'skills' });
  const describeSkill = (skill) => {
    const entry = preflight.listing.find(({ name }) => name === skill.listedName);
    const [issue] = findHostListingIssues(harness.adapter, preflight, skill, entry);
    return issue ? `${issue.kind}, line ${issue.line ?? getKeyLine(skill, issue.key)}: ${issue.message}` : 'whole';
  };
  return Object.fromEntries(spec.targetSkills.map((skill) => [skill.listedName, describeSkill(skill)]));
}

test('each cut or dropped skill is explained with the line to change', async () => {
  const cases = {
    colon: [createFile('description: Use when: x'), /^whole$/],
    renamed: [createFile('name: Other name\ndescription: Text'), /^whole$/],
    crlf: [createFile('description: Text').replaceAll('\n', '\r\n'), /^whole$/],
    block: [createFile('description: |\n  One\n  Two'), /^whole$/],
    long: [createFile(`name: long\ndescription: ${'x'.repeat(1100)}`), /^too-long, line 3: .*1,024/],
    bom: [`\ufeff${createFile('description: Text')}`, /^hidden, line 1: .*byte order mark/],
    'blank-line': [`\n${createFile('description: Text')}`, /^hidden, line 1: .*does not begin/],
    'two-lines': [createFile('description: Use when: x\n  and y'), /^hidden, line 2: .*not valid YAML/],
    repeated: [createFile('description: One\ndescription: Two'), /^hidden, line 3: .*one of the two/],
    list: [createFile('description: [a, b]'), /^hidden, line 2: .*list or a mapping/],
    missing: [createFile('name: missing'), /^hidden, line 1: .*no description/],
    'long-name': [createFile(`description: Text\nname: ${'n'.repeat(65)}`), /^hidden, line 3: .*64 characters/],
    explicit: [createFile('description: Text'), /^hidden, line 1: .*allow_implicit_invocation/],
  };
  const issues = await inspectSkills({
    ...Object.fromEntries(Object.entries(cases).map(([name, [text]]) => [`skills/${name}/SKILL.md`, text])),
    'skills/explicit/agents/openai.yaml': 'policy:\n  allow_implicit_invocation: false\n',
  });
  for (const [name, [, expected]] of Object.entries(cases)) expect.soft(issues[name], name).toMatch(expected);
});

test('descriptions that exceed the budget together are all cut', async () => {
  const names = Array.from({ length: 120 }, (_, index) => `skill-${index}`);
  const issues = await inspectSkills(
    Object.fromEntries(
      names.map((name) => [`skills/${name}/SKILL.md`, createNamedSkillFile(name, 'word '.repeat(100))]),
    ),
  );
  for (const name of names) expect(issues[name]).toMatch(/^too-long, .*2% of the context window/);
});

test('by default the listing has no descriptions, and the preflight names the option that adds them', async () => {
  const sandbox = await setUpHarnessSandbox(harness);
  const { preflight } = await sandbox.prepareEnvironment({ connection: { hostOptions: {} } });
  expect(preflight.listing).toContainEqual(expect.objectContaining({ name: 'pdf', text: '' }));
  expect(preflight.omittedDescriptions).toEqual({ hostOption: 'omit_skill_descriptions=false' });
});
