import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createWorkspace } from '../../src/hosts/claude-code/workspace.ts';
import { setFrontMatter } from '../../src/skills/edit-front-matter.ts';
import { findSkills } from '../../src/skills/find-skills.ts';
import { formatListedText } from '../../src/skills/listed-text.ts';
import { parseSkill } from '../../src/skills/read-skill.ts';
import { replaceDescription } from '../../src/skills/skill.ts';
import { callSkill, replyWithText } from '../support/model.ts';
import { setUpSandbox } from '../support/setup.ts';
import { EDGE_CASES, edgeCaseText, formatSkillFile } from '../support/skill-edge-cases.ts';

const ARGS = ['-p', 'Hello', '--settings', JSON.stringify({ skillListingBudgetFraction: 1 })];

const createEdgeCaseSkills = (directory) =>
  Object.fromEntries(Object.entries(EDGE_CASES).map(([name, [source]]) => [`${directory}/${name}/SKILL.md`, source]));

/** Runs Claude Code once, and returns the entries of its listing by name. */
async function captureListing(sandbox, args = [], options = {}) {
  await sandbox.runClaude([...ARGS, ...args], options);
  const entries = sandbox.model.requests[0].listing.matchAll(/^- (\S+)( \(\S+\))?: (.*)$/gm);
  return new Map([...entries].map(([, name, displayName, text]) => [name, { displayName, text }]));
}

async function captureRenderedListing(skills) {
  const sandbox = await setUpSandbox();
  const { directory, pluginDirectories } = createWorkspace(sandbox.tmp, skills);
  return captureListing(
    sandbox,
    pluginDirectories.map((path) => `--plugin-dir=${path}`),
    { cwd: directory },
  );
}

async function expectSameListing(installedListing, { skills, siblings }) {
  const allSkills = [...skills, ...siblings];
  expect(await captureRenderedListing(allSkills)).toEqual(installedListing);
  for (const { listedName, routing } of allSkills) {
    const isHidden = routing.paths || routing['disable-model-invocation'] || routing.description === '';
    expect(installedListing.get(listedName)?.text, listedName).toBe(isHidden ? undefined : formatListedText(routing));
  }
}

test("a project's skills and commands have the same listing when installed, parsed and rendered", async () => {
  const sandbox = await setUpSandbox({
    ...createEdgeCaseSkills('.claude/skills'),
    '.claude/skills/lower/skill.md': formatSkillFile('description: Not loaded'),
    '.claude/skills/group/deep/SKILL.md': formatSkillFile('description: Not loaded'),
    '.claude/commands/plain.md': formatSkillFile('description: Hidden by the skill'),
    '.claude/commands/ship.md': formatSkillFile('name: other\ndescription: Ships\npaths: "*.ts"'),
    '.claude/commands/git/undo.md': '',
    '.claude/commands/kit/SKILL.md': formatSkillFile('description: One command'),
    '.claude/commands/kit/notes.md': 'Not loaded',
  });
  const installedListing = await captureListing(sandbox);
  for (const [name, [, text]] of Object.entries(EDGE_CASES))
    expect(installedListing.get(name)?.text ?? null, name).toBe(text);
  await expectSameListing(installedListing, findSkills(sandbox.cwd));
});

test("a plugin's skills and commands have the same listing when installed, parsed and rendered", async () => {
  const sandbox = await setUpSandbox({
    ...createEdgeCaseSkills('plug/skills'),
    'plug/.claude-plugin/plugin.json': { name: 'post', skills: ['./extra', './one', './missing'] },
    'plug/extra/more/SKILL.md': formatSkillFile('name: post:prefixed\ndescription: More'),
    'plug/one/SKILL.md': formatSkillFile('name: Named Here\ndescription: One'),
    'plug/commands/ship.md': formatSkillFile('name: send\ndescription: Ships'),
    'plug/commands/git/undo.md': formatSkillFile('description: Undoes'),
    'plug/commands/bare.md': 'No description',
  });
  const installedListing = await captureListing(sandbox, ['--plugin-dir', 'plug']);
  expect(installedListing.get('post:renamed').displayName).toBe(' (post:other)');
  await expectSameListing(installedListing, findSkills(join(sandbox.cwd, 'plug')));
});

test("a marketplace's plugins contain the skills that Claude Code installs from it", async () => {
  const plugins = [
    { name: 'at-root', source: './', strict: false, skills: ['./skills/a'] },
    { name: 'below', source: './below', skills: ['./extra/c'] },
    { name: 'bare', source: 'bare' },
  ];
  const directories = ['skills/a', 'skills/b', 'below/skills/a', 'below/extra/c', 'plugins/bare'];
  const sandbox = await setUpSandbox({
    'm/.claude-plugin/marketplace.json': {
      name: 'm',
      owner: { name: 'm' },
      metadata: { pluginRoot: './plugins' },
      plugins,
    },
    'm/below/.claude-plugin/plugin.json': { name: 'own-name' },
    ...Object.fromEntries(
      directories.map((directory) => [`m/${directory}/SKILL.md`, formatSkillFile(`description: In ${directory}`)]),
    ),
  });
  await sandbox.runClaude(['plugin', 'marketplace', 'add', './m']);
  for (const { name } of plugins) await sandbox.runClaude(['plugin', 'install', `${name}@m`]);
  await expectSameListing(await captureListing(sandbox), findSkills(join(sandbox.cwd, 'm')));
});

test('a rendered entry lists any description unchanged', async () => {
  const descriptions = (await fc.sample(edgeCaseText, { seed: 1, numRuns: 200 })).filter((text) => text.trim() !== '');
  const skills = descriptions.map((text, index) => replaceDescription(parseSkill('', `/s${index}/SKILL.md`), text));
  const listing = await captureRenderedListing(skills);
  for (const { listedName, routing } of skills)
    expect(listing.get(listedName)?.text, JSON.stringify(routing.description)).toBe(formatListedText(routing));
});

test('a description that is set in any file is listed completely', async () => {
  const uneditable = ['unclosed', 'late', 'manual', 'paths'];
  const sources = Object.entries(EDGE_CASES).flatMap(([name, [source]]) => (uneditable.includes(name) ? [] : [source]));
  const texts = (await fc.sample(edgeCaseText, { seed: 2, numRuns: sources.length * 4 })).map((text) => `A${text}`);
  const edited = texts.map((text, index) => setFrontMatter(sources[index % sources.length], ['description'], text));
  const sandbox = await setUpSandbox(
    Object.fromEntries(edited.map((file, index) => [`.claude/skills/s${index}/SKILL.md`, file])),
  );
  await sandbox.runClaude(ARGS);
  const listed = new Map(
    [...sandbox.model.requests[0].listing.matchAll(/^- s(\d+)(?: \(.*?\))?: (.*)$/gm)].map(([, index, text]) => [
      Number(index),
      text,
    ]),
  );
  for (const [index, description] of texts.entries()) {
    const { routing } = parseSkill(edited[index].replace(/^\ufeff/, ''), '/s/SKILL.md');
    expect(listed.get(index), edited[index]).toBe(formatListedText({ ...routing, description }));
  }
});

test('a Skill call resolves by the listed name and the aliases, and by no other', async () => {
  const names = ['a', 'Own Name', 'b', 'c', 'd', 'e', 'f', 'g'].flatMap((name) => [name, `plug:${name}`]);
  const sandbox = await setUpSandbox(
    {
      '.claude/skills/a/SKILL.md': formatSkillFile('name: Own Name\ndescription: x'),
      'plug/.claude-plugin/plugin.json': { name: 'plug' },
      'plug/skills/b/SKILL.md': formatSkillFile('description: x'),
      'plug/skills/c/SKILL.md': formatSkillFile('name: c\ndescription: x'),
      'plug/skills/d/SKILL.md': formatSkillFile('name: e\ndescription: x'),
      'plug/skills/f/SKILL.md': formatSkillFile('name: plug:g\ndescription: x'),
    },
    ({ turn }) => (turn === 1 ? names.map(callSkill) : replyWithText('Done.')),
  );
  await sandbox.runClaude([...ARGS, '--plugin-dir', 'plug']);
  const launched = JSON.stringify(sandbox.model.requests.at(-1).request).matchAll(/Launching skill: ([^"]+)/g);
  const skills = [sandbox.cwd, join(sandbox.cwd, 'plug')].flatMap((path) => findSkills(path).skills);
  expect([...launched].map(([, name]) => name).sort()).toEqual(
    skills.flatMap(({ listedName, aliases }) => [listedName, ...aliases]).sort(),
  );
});
