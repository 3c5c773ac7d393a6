import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claudeCodeAdapter } from '../../../src/hosts/claude-code/index.ts';
import { findSkills } from '../../../src/skills/find-skills.ts';
import { findListingIssues } from '../../../src/skills/listing-issues.ts';
import { createSkillFile } from '../../support/eval-data.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';
import { callBash, callSkill, getToolResults, replyWithText, respondByTurn } from '../../support/model.ts';
import { useInProcessCli } from '../../support/setup.ts';
import { executeAttempt, setUpHostSandbox } from '../host-fixture.ts';

useInProcessCli();

const createNamedSkill = (name, id) => `---\ndescription: Plans beds\n${name ? `name: ${name}\n` : ''}---\nBODY=${id}`;

test('each name activates the skill that plain Claude Code loads for it', async () => {
  const nameBySkill = {
    garden: 'bed-planner',
    a: 'clear',
    b: 'simplify',
    c: 'twice',
    d: 'twice',
    e: 'a',
    f: 'both',
  };
  const nameByPluginSkill = { lawn: 'mower', path: 'rake', hedge: 'both', pond: 'init', tree: 'tree', shed: '' };
  // The CLI sends a skill's body once, so each name reaches another skill, or none.
  const names = ['bed-planner', 'clear', 'simplify', 'twice', 'a', 'both'];
  names.push('yard:mower', 'rake', 'lawn', 'yard:both', 'init', 'tree', 'shed');
  const createFiles = (directory, prefix, nameByDirectory) =>
    Object.entries(nameByDirectory).map(([id, name]) => [
      `${directory}/${id}/SKILL.md`,
      createNamedSkill(name, prefix + id),
    ]);
  const sandbox = await setUpHostSandbox(
    claudeCodeAdapter,
    ({ turn }) => (turn <= names.length ? callSkill(names[turn - 1]) : replyWithText('Done.')),
    Object.fromEntries([
      ['yard/.claude-plugin/plugin.json', { name: 'yard' }],
      ...createFiles('.claude/skills', '', nameBySkill),
      ...createFiles('yard/skills', 'yard:', nameByPluginSkill),
    ]),
  );
  await sandbox.runClaude(['-p', 'plan', '--plugin-dir', 'yard']);
  const loadedSkills = JSON.stringify(sandbox.model.requests.at(-1).request).match(/(?<=BODY=)[\w:]+/g);

  const competitorSkills = findSkills(join(sandbox.cwd, '.claude/skills')).skills;
  const environment = await sandbox.prepareEnvironment({ skillPath: 'yard', competitorSkills, maxTurns: 20 });
  const { events } = await executeAttempt(environment, 'plan', { labels: [{ skill: 'none', should_trigger: true }] });
  const listedNames = [...environment.spec.targetSkills, ...competitorSkills].map(({ listedName }) => listedName);
  const activatedSkills = events.map(({ skillName }) => skillName).filter((name) => listedNames.includes(name));
  expect(activatedSkills).toEqual(loadedSkills);
  expect(loadedSkills).toEqual(expect.arrayContaining(['garden', 'yard:lawn']));
});

test("a call of a plugin's skill by its directory name gets the full name, and the retry is a hit", async () => {
  const script = respondByTurn({ cook: [callSkill('chowder'), callSkill('kitchen:chowder')] });
  const sandbox = await setUpHostSandbox(claudeCodeAdapter, script, {
    'p/.claude-plugin/plugin.json': { name: 'kitchen' },
    'p/skills/chowder/SKILL.md': createSkillFile('Cooks soups'),
  });
  const attempt = await executeAttempt(await sandbox.prepareEnvironment({ skillPath: 'p' }), 'cook');
  expect(getToolResults(sandbox.model.requests[1])[0]).toContain('Did you mean kitchen:chowder?');
  expect(attempt).toMatchObject({ outcome: 'hit', turn: 2 });
});

test("a project's skill is at its real path, and the budget is told apart from the length limit", async () => {
  const script = respondByTurn({ cook: [callBash('ls .claude/skills/soup/SKILL.md')] });
  const sandbox = await setUpHostSandbox(claudeCodeAdapter, script, {
    '.claude/skills/soup/SKILL.md': createSkillFile('Cooks soups. '.repeat(100).trim()),
  });
  const values = { disableBundledSkills: true, env: { SLASH_COMMAND_TOOL_CHAR_BUDGET: '1000' } };
  const environment = await sandbox.prepareEnvironment({
    skillPath: '.claude/skills/soup',
    model: 'claude-opus-4-6[1m]',
    routingSettings: [{ file: '.claude/settings.json', scope: 'project', values }],
  });
  await executeAttempt(environment, 'cook');
  expect(getToolResults(sandbox.model.requests[1])[0]).toMatch(/^\.claude\/skills\/soup\/SKILL\.md$/m);
  const { listing, maxEntryLength, model } = environment.preflight;
  expect(model).toBe('claude-opus-4-6[1m]');
  const entry = listing.find(({ name }) => name === 'soup');
  expect(findListingIssues(environment.spec.targetSkills[0], entry, maxEntryLength)).toMatchObject([
    { kind: 'too-long', isOverBudget: true },
  ]);
});

test("run-eval and inspect name the project's setting that hides a skill", async () => {
  const sandbox = await setUpEvalSandbox(['merge these'], undefined, {
    '.claude/skills/invoices/SKILL.md': createSkillFile('Writes invoices'),
    '.claude/settings.json': { skillOverrides: { invoices: 'off' } },
  });
  const { exitCode, stderr } = await sandbox.runEval({ 'skill-path': '.claude/skills/invoices' });
  expect(stderr).toContain('.claude/settings.json, line 3: skillOverrides has "off" here');
  expect(exitCode).toBe(2);
  const { stdout } = await sandbox.runCli(['inspect', '.claude/skills/invoices']);
  expect(JSON.parse(stdout).findings[0]).toMatchObject({ kind: 'hidden', line: 3 });
});
