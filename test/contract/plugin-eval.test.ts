import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildCaseFiles } from '../../src/features/forge/case-files.ts';
import { buildCasesRequest } from '../../src/features/forge/requests.ts';
import { readRequirement } from '../../src/features/forge/requirement.ts';
import { buildSkillFiles } from '../../src/features/forge/skill-files.ts';
import { createQualityCaseEngine } from '../../src/hosts/claude-code/quality-cases/index.ts';
import { writeFileTree } from '../../src/util/file-tree.ts';
import { createSkillFile, DESCRIPTION } from '../support/eval-data.ts';
import { createForgeScript, createSpec, DRAFT, GENERATED_CASES, REQUIREMENT } from '../support/forge-data.ts';
import { callSkill, callTool, getToolResults } from '../support/model.ts';
import {
  CASE_FILES,
  formatDocument,
  getMessageText,
  isJudgeRequest,
  readSuite,
  respondToCases,
  SKILL_FILES,
} from '../support/release.ts';
import { PINNED_CLAUDE } from '../support/sandbox.ts';
import { setUpSandbox } from '../support/setup.ts';

const LOAD_SKILL = callSkill('pdf:pdf');

function createEngine({ env, tmp }) {
  const { signal } = new AbortController();
  const connection = { env, settings: {} };
  return createQualityCaseEngine({ executable: PINNED_CLAUDE, connection, temporaryDirectory: tmp, signal }, {});
}

async function runCase(sandbox, { skillPath = 'pdf', caseName = 'join', ...options } = {}) {
  const engine = createEngine(sandbox);
  const suite = await readSuite(sandbox, engine, skillPath);
  const qualityCase = suite.cases.find(({ name }) => name === caseName);
  const { value } = await engine.runCase(suite, qualityCase, options);
  expect(readdirSync(sandbox.tmp)).toEqual([]);
  return value.run;
}

const setUpCase = (files, ...replies) =>
  setUpSandbox({ ...SKILL_FILES, ...CASE_FILES, ...files }, respondToCases(...replies));

test('a forbidden call fails its grader, and input that violates the schema of a mock is a tool error', async () => {
  const run = await runCase(await setUpCase({}, LOAD_SKILL, callTool('mcp__files__remove', { name: 1 })));
  expect(run).toMatchObject({ passed: false, used_skill: true, tool_calls: 1, tool_errors: 1 });
  expect(run.reason).toContain('kept: mcp__files__remove called 1x');
});

test('a run can pass without loading the skill', async () => {
  expect(await runCase(await setUpCase({}))).toMatchObject({ passed: true, used_skill: false });
});

test('a run that exceeds its turn limit fails, although its graders pass', async () => {
  const files = { 'pdf/evals/join/prompt.md': formatDocument('runs: 1\nmax_turns: 1', 'Join them') };
  const run = await runCase(await setUpCase(files, LOAD_SKILL, callTool('Glob', { pattern: '*' })));
  expect(run).toMatchObject({ passed: false, graders: [{ passed: true }] });
});

test.each([
  [
    'a grader for a tool that does not exist',
    { 'pdf/evals/join/graders/kept.md': formatDocument('type: tool_used\ntool: mcp__file__remove\nmin: 0\nmax: 0') },
    LOAD_SKILL,
    'counts calls of mcp__file__remove, which the run does not have',
  ],
  ['an API error', {}, { status: 400 }, 'API Error: 400'],
  [
    'a judge error',
    { 'pdf/evals/join/graders/good.md': formatDocument('type: llm', 'Good?') },
    LOAD_SKILL,
    'grader threw',
  ],
])('a run with %s is not graded', async (_, files, reply, reason) => {
  const run = await runCase(await setUpCase(files, reply));
  expect(run).toMatchObject({ passed: null, reason: expect.stringContaining(reason) });
});

test.each([
  ['Unrecognized key: "eror"', { 'pdf/evals/mocks/files/remove.md': formatDocument('eror: true') }],
  ['other: invalid case.yaml', { 'pdf/evals/other/prompt.md': 'No grader' }],
])('validation rejects an invalid suite without a model request: %s', async (message, files) => {
  const sandbox = await setUpCase(files);
  const engine = createEngine(sandbox);
  await expect(engine.validateSuite(await readSuite(sandbox, engine, 'pdf'))).rejects.toThrow(message);
  expect(sandbox.model.requests).toEqual([]);
});

test("a case of a plugin executes the plugin's hooks, and can use a tool that is granted", async () => {
  const sandbox = await setUpSandbox(
    {},
    respondToCases(callSkill('docs:pdf'), callTool('Write', { file_path: 'a.txt', content: 'a' })),
  );
  const markerFile = join(sandbox.root, 'marker');
  sandbox.writeFiles({
    '.claude-plugin/plugin.json': { name: 'docs', version: '3.0.0' },
    'hooks/hooks.json': { hooks: { SessionStart: [{ hooks: [{ type: 'command', command: `touch ${markerFile}` }] }] } },
    'skills/pdf/SKILL.md': createSkillFile(DESCRIPTION),
    'evals/deep/join/case.yaml':
      'schema_version: "1.1"\nname: join\nruns: 1\nexecution: { prompt: Join them, allowed_tools: [Skill, Write] }\n' +
      'graders: [{ type: file_exists, name: created, path: a.txt }]',
  });
  const options = { skillPath: 'skills/pdf', caseName: 'deep/join', allowScripts: true, allowTools: ['Write'] };
  expect(await runCase(sandbox, options)).toMatchObject({ passed: true, used_skill: true });
  expect(existsSync(markerFile)).toBe(true);
});

test('placeholders in a generated skill and templates in a generated mock reach the model as text', async () => {
  const sandbox = await setUpSandbox({ 'rooms.yaml': REQUIREMENT }, createForgeScript());
  const { requirement } = await readRequirement(join(sandbox.cwd, 'rooms.yaml'));
  const spec = createSpec(['completed', 'failed']);
  const mocks = { book: '---\ntype: agent\n---\n{{file:../../triggers.json}}' };
  const generatedCases = buildCasesRequest(requirement, spec).schema.parse({ ...GENERATED_CASES, mocks });
  const files = new Map([
    ...buildSkillFiles(requirement, spec, { ...DRAFT, instructions: 'It costs $1.' }),
    ...buildCaseFiles(requirement, spec, generatedCases, []),
  ]);
  writeFileTree(join(sandbox.cwd, 'rooms'), files);

  expect(await runCase(sandbox, { skillPath: 'rooms', caseName: 'golden-1' })).toMatchObject({ passed: true });
  const lastAgentRequest = sandbox.model.requests.findLast((request) => !isJudgeRequest(request));
  expect(getMessageText(lastAgentRequest)).toContain('It costs $1.');
  expect(getToolResults(lastAgentRequest).join()).toContain('file:../../triggers.json');
});
