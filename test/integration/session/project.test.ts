import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseSkill } from '../../../src/skills/read-skill.ts';
import { createSkillFile } from '../../support/eval-data.ts';
import { setUpEvalSandbox, unwrapLines } from '../../support/eval-sandbox.ts';
import { createListing, overrideFakeHost } from '../../support/fake-host.ts';
import { createHookSettings } from '../../support/hooks.ts';
import {
  callBash,
  callTool,
  getSchemaKey,
  replyWithStructuredOutput,
  replyWithText,
  respondByTurn,
} from '../../support/model.ts';

const SKILL = createSkillFile('Cook soup');
const SOUP_FILE = '.claude/skills/soup/SKILL.md';
const createHooks = (...events) => createHookSettings(Object.fromEntries(events.map((event) => [event, ['true']])));

test('printing SKILL.md in the shell is a hit, under the same rule as Read', async () => {
  const hits = [
    [callBash(`cat ${SOUP_FILE}`)],
    [callBash(`ls && head -n 50 "./${SOUP_FILE}" 2>/dev/null | tail`)],
    [callBash(`sed -n 1,80p "$PWD/${SOUP_FILE}"`)],
    [callBash(`cat < ${SOUP_FILE}`)],
    [callBash(`if [ -f ${SOUP_FILE} ]; then cat ${SOUP_FILE}; fi`)],
    [callBash('cd .claude/skills/soup'), callBash('cat SKILL.md')],
    [callTool('PowerShell', { command: 'Get-Content .claude\\skills\\soup\\SKILL.md' })],
  ];
  const misses = [
    [callBash(`ls -l ${SOUP_FILE}`)],
    [callBash(`echo "cat ${SOUP_FILE}"`)],
    [callBash('cat .claude/skills/*/SKILL.md')],
    [callBash(`cat '${SOUP_FILE}.bak`)],
    [callBash('find . -name SKILL.md'), callBash(`cat ${SOUP_FILE}`)],
  ];
  const repliesByQuery = Object.fromEntries([...hits, ...misses].map((replies, index) => [`case ${index}`, replies]));
  const sandbox = await setUpEvalSandbox(Object.keys(repliesByQuery), respondByTurn(repliesByQuery), {
    [SOUP_FILE]: SKILL,
  });
  const { result } = await sandbox.runEval({ 'skill-path': '.claude/skills/soup' });
  expect(result.results.map(({ triggers }) => triggers)).toEqual([...hits.map(() => 1), ...misses.map(() => 0)]);
});

test.each([true, false])('the skills of parent directories compete (repository: %s)', async (isRepository) => {
  const sandbox = await setUpEvalSandbox(['merge these'], undefined, {
    '.claude/skills/deploy/SKILL.md': SKILL,
    'shop/.claude/skills/release/SKILL.md': SKILL,
    'blog/.claude/skills/publish/SKILL.md': SKILL,
  });
  if (isRepository) await sandbox.runProgram('git', ['init']);
  const { result } = await sandbox.runEval({ 'skill-path': 'shop/.claude/skills/release', 'dry-run': true });
  expect(result.competitors).toEqual(['deploy']);
});

test('the plan names what the runs do not include', async () => {
  const sandbox = await setUpEvalSandbox(['merge these'], undefined, {
    [SOUP_FILE]: SKILL,
    '.gitignore': 'CLAUDE.local.md',
    'CLAUDE.md': 'Copied',
    'CLAUDE.local.md': 'Ignored',
    '.mcp.json': { mcpServers: { database: {} } },
    '.claude/settings.json': createHooks('UserPromptSubmit'),
  });
  await sandbox.runProgram('git', ['init']);
  sandbox.writeHomeFiles({
    '.claude.json': { mcpServers: { mail: {} } },
    '.claude/CLAUDE.md': 'Personal',
    '.claude/agents/reviewer.md': SKILL,
    '.claude/skills/notes/SKILL.md': SKILL,
    '.claude/commands/ship.md': SKILL,
    '.claude/settings.json': {
      ...createHooks('SessionStart', 'Stop'),
      enabledPlugins: { 'a@market': true, 'b@market': false },
    },
  });
  const { result, stderr } = await sandbox.runEval({ 'skill-path': '.claude/skills/soup', 'dry-run': true });
  expect(result.not_included).toEqual([
    { kind: 'personal-skills', count: 2, flag: '--installed' },
    { kind: 'plugins', count: 1, flag: '--installed' },
    { kind: 'agents', count: 1, flag: '--installed' },
    {
      kind: 'instructions',
      count: 2,
      files: [join(sandbox.home, '.claude/CLAUDE.md'), 'CLAUDE.local.md'],
      flag: '--installed',
    },
    { kind: 'hooks', count: 2, flag: '--hooks' },
    { kind: 'hooks', count: 1 },
    { kind: 'mcp-servers', count: 2 },
  ]);
  expect(unwrapLines(stderr)).toMatch(
    /Not included 2 personal skills, 1 plugin, 1 agent, .*CLAUDE\.local\.md \(--installed\); 2 hooks \(--hooks\); 1 hook, 2 MCP servers/,
  );
});

test("a personal skill under test is included, and a plugin's hooks are not", async () => {
  const sandbox = await setUpEvalSandbox(['merge these'], undefined, {
    'kitchen/.claude-plugin/plugin.json': { name: 'kitchen' },
    'kitchen/skills/soup/SKILL.md': SKILL,
    'kitchen/hooks/hooks.json': createHooks('SessionStart'),
  });
  sandbox.writeHomeFiles({ '.claude/skills/notes/SKILL.md': SKILL, '.claude.json': '{ invalid' });
  const planEval = (skillPath) => sandbox.runEval({ 'skill-path': skillPath, 'dry-run': true });
  expect((await planEval(join(sandbox.home, '.claude/skills/notes'))).stderr).not.toContain('Not included');
  expect((await planEval('kitchen')).stderr).toContain('Not included 1 personal skill (--installed); 1 hook (--hooks)');
});

test('descriptions that the listing budget truncates share one note', async () => {
  const names = ['pdf', 'docx', 'xlsx'];
  const sandbox = await setUpEvalSandbox([], undefined, {
    ...Object.fromEntries(names.map((name) => [`skills/${name}/SKILL.md`, SKILL])),
    'queries.json': names.map((name) => ({ query: `open a ${name} file`, expected_skill: name })),
  });
  const listing = createListing(names.map((name) => parseSkill(createSkillFile('Cook…'), `/${name}/SKILL.md`)));
  overrideFakeHost({ preflight: { listing } });
  const { result } = await sandbox.runEval({ 'skill-path': 'skills' });
  expect(result.notes.filter((note) => note.includes('the model sees'))).toEqual([
    expect.stringContaining('3 skills, such as docx: the listing is over its budget'),
  ]);
});

test.each(['salad.yaml', 'salad.yml', 'salad/SKILL.yaml'])('inspect reports %s as misnamed', async (path) => {
  const sandbox = await setUpEvalSandbox([], undefined, {
    [SOUP_FILE]: SKILL,
    [`.claude/skills/${path}`]: 'name: salad\ndescription: Makes salads.\n',
    '.claude/skills/settings.yaml': 'portions: 4\n',
  });
  const { stdout, exitCode } = await sandbox.runCli(['inspect']);
  const problems = JSON.parse(stdout).findings.filter(({ severity }) => severity === 'problem');
  expect(problems).toMatchObject([{ kind: 'misnamed', file: expect.stringContaining(path) }]);
  expect(exitCode).toBe(1);
});

test('run-loop measures a candidate that only the listing budget truncates', async () => {
  const description = 'Use to merge, rotate and stamp documents';
  const script = (context) =>
    getSchemaKey(context)
      ? replyWithStructuredOutput({ descriptions: [description], concerns: [] })
      : replyWithText('Done.');
  const sandbox = await setUpEvalSandbox(['merge these', 'what is this?'], script, {
    'skills/pdf/SKILL.md': createSkillFile('Use to merge anything'),
  });
  overrideFakeHost({
    preflight: { listing: createListing([parseSkill(createSkillFile('Use to…'), '/pdf/SKILL.md')]) },
  });
  const flags = ['--eval-set=queries.json', '--holdout=0', '--max-iterations=2', '--runs-per-query=1'];
  const { stdout, stderr } = await sandbox.runCli(['run-loop', 'skills/pdf', ...flags]);
  const [candidate] = JSON.parse(stdout).history.flatMap(({ candidates = [] }) => candidates);
  expect(candidate, stderr).toMatchObject({ description, fate: 'dropped' });
});
