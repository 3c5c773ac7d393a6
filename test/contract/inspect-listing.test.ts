import { readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inspect } from '../../src/features/inspect/index.ts';
import { createNumberedSkills, createSkillFiles, runInspect } from '../support/inspect.ts';
import { setUpSandbox, useInProcessCli } from '../support/setup.ts';
import { EDGE_CASES, formatSkillFile } from '../support/skill-edge-cases.ts';

useInProcessCli();

test('each front-matter issue is a problem, and no file that Claude Code accepts has one', async () => {
  const edgeCases = Object.entries(EDGE_CASES);
  const sandbox = await setUpSandbox(
    Object.fromEntries(edgeCases.map(([name, [source]]) => [`skills/${name}/SKILL.md`, source])),
  );
  const { exitCode, result } = await runInspect(sandbox);
  expect(exitCode).toBe(1);
  for (const [name, [, text, kind]] of edgeCases) {
    const problems = result.findings.filter(({ skill, severity }) => skill === name && severity === 'problem');
    expect(
      problems.map((problem) => problem.kind),
      name,
    ).toEqual(text === null ? ['hidden'] : kind ? [kind] : []);
    expect(result.skills.find((skill) => skill.name === name).entry?.replace(/^.*?: /, '') ?? null, name).toBe(text);
  }
});

test('one run reports every problem of a project with its file and line', async () => {
  const skills = '.claude/skills';
  const sandbox = await setUpSandbox({
    ...createSkillFiles(skills, 'cut', 'For #12'),
    ...createSkillFiles(skills, 'long', 'x'.repeat(900), `when_to_use: ${'y'.repeat(900)}`),
    ...createSkillFiles(skills, 'manual', 'Ships', 'disable-model-invocation: true'),
    ...createSkillFiles(skills, 'scoped', 'Sorts', 'paths: "*.eml"'),
    ...createSkillFiles(skills, 'simplify'),
    ...createSkillFiles(skills, 'compact'),
    ...createSkillFiles(skills, 'claude-api'),
    ...createSkillFiles(skills, 'huge', 'x'.repeat(70_000)),
    ...createSkillFiles(skills, 'ship'),
    ...createSkillFiles(skills, 'personal'),
    ...createSkillFiles(skills, 'valid'),
    ...createSkillFiles(`${skills}/valid/examples`, 'resource'),
    ...createSkillFiles(`${skills}/group`, 'deep'),
    ...createSkillFiles('skills', 'cut'),
    '.claude/commands/ship.md': 'Ships',
    [`${skills}/flat.md`]: formatSkillFile('description: Flat'),
    [`${skills}/notes.md`]: 'No skill',
    [`${skills}/saved/SKILL.md.txt`]: formatSkillFile('description: Saved'),
    [`${skills}/latin/SKILL.md`]: Buffer.from(formatSkillFile('description: Café'), 'latin1'),
  });
  sandbox.writeHomeFiles(createSkillFiles(skills, 'personal', 'The personal one'));
  symlinkSync('nowhere', join(sandbox.cwd, skills, 'dangling'));
  const { exitCode, problems, result, stderr } = await runInspect(sandbox);
  expect(exitCode).toBe(1);
  expect(problems.map((text) => text.replace(`${skills}/`, ''))).toEqual([
    'claude-api/SKILL.md:2 shadowed',
    'compact/SKILL.md:2 shadowed',
    'cut/SKILL.md:3 cut-at-hash',
    'dangling:1 unreadable',
    'flat.md:1 misnamed',
    'group/deep/SKILL.md:1 too-deep',
    'huge/SKILL.md:3 hidden',
    'latin/SKILL.md:1 unreadable',
    'long/SKILL.md:3 too-long',
    'manual/SKILL.md:4 hidden',
    'personal/SKILL.md:2 shadowed',
    'saved/SKILL.md.txt:1 misnamed',
    'scoped/SKILL.md:4 hidden',
    'ship/SKILL.md:2 shadowed',
    'simplify/SKILL.md:2 shadowed',
    'skills/cut/SKILL.md:2 shadowed',
  ]);
  expect(result.skills.find(({ name }) => name === 'personal').entry).toBeNull();
  expect(stderr).toMatch(/This skill is shadowed by Claude Code's bundled skill "claude-api"/);
  expect(stderr).toMatch(/hides Claude Code's bundled skill "simplify"/);
  expect(stderr).toMatch(/used by your personal skill/);
});

test("the budget follows the model and the project's settings, and determines which entries have no description", async () => {
  const sandbox = await setUpSandbox(createNumberedSkills('.claude/skills', 150, 500));
  const defaultBudget = await runInspect(sandbox, ['--model', 'claude-sonnet-4-5']);
  const nameOnlySkills = defaultBudget.result.skills.filter(({ name, entry }) => entry === `- ${name}`);
  expect(nameOnlySkills.length).toBeGreaterThan(140);
  expect(defaultBudget.problems).toEqual(nameOnlySkills.map(({ file }) => `${file}:3 bare-name`).sort());
  expect(defaultBudget.result.listing.budget).toBe(8000);
  expect(defaultBudget.result.listing.needed).toBeGreaterThan(75_000);

  sandbox.writeFiles({ '.claude/settings.json': { skillListingBudgetFraction: 0.2 } });
  const raisedBudget = await runInspect(sandbox, ['--model', 'claude-sonnet-4-5']);
  expect([raisedBudget.exitCode, raisedBudget.result.listing.budget]).toEqual([0, 160_000]);
});

test('a listing that is moderately over its budget truncates the descriptions', async () => {
  const sandbox = await setUpSandbox(createNumberedSkills('.claude/skills', 20, 500));
  const { result } = await runInspect(sandbox, ['--model', 'claude-sonnet-4-5']);
  expect(result.skills.map(({ entry }) => entry)).toEqual(Array(20).fill(expect.stringMatching(/: x+…$/)));
  expect(result.findings.filter(({ severity }) => severity === 'problem')).toMatchObject(
    Array(20).fill({ kind: 'too-long', message: expect.stringContaining('over its budget') }),
  );
});

test("an abort rejects with the signal's reason and removes the temporary directory", async () => {
  const sandbox = await setUpSandbox(createSkillFiles('.', 'mail'));
  const controller = new AbortController();
  const inspection = sandbox.runInProcess(() => {
    setImmediate(() => controller.abort('stopped'));
    return inspect({ signal: controller.signal });
  });
  await expect(inspection).rejects.toBe('stopped');
  expect(readdirSync(sandbox.tmp)).toEqual([]);
});
