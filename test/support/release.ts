/** Test data and helpers for `pack` and `forge`. */
import { mkdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { unzipSync } from 'fflate';
import { readContents } from '../../src/features/pack/contents.ts';
import { getTexts } from '../../src/hosts/claude-code/protocol.ts';
import { findSkills } from '../../src/skills/find-skills.ts';
import { createSkillFile, DESCRIPTION, labelQueries, respondCorrectly } from './eval-data.ts';
import { unwrapLines } from './eval-sandbox.ts';
import { replyWithText } from './model.ts';
import { readFiles, writeFiles } from './sandbox.ts';

export const formatDocument = (frontMatter, body = '') => `---\n${frontMatter}\n---\n${body}\n`;

export const SKILL_FILES = {
  'pdf/SKILL.md': createSkillFile(DESCRIPTION, 'version: 1.10\n'),
  'pdf/evals/triggers.json': labelQueries(['merge these scans', 'write a poem']),
};

const INPUT_SCHEMA = { type: 'object', required: ['name'], properties: { name: { type: 'string' } } };

/** One quality case with one run, which passes unless the model calls `mcp__files__remove`. */
export const CASE_FILES = {
  'pdf/evals/mocks/files/remove.md': 'Removed.',
  'pdf/evals/mocks/files/_tools.json': {
    tools: [{ name: 'remove', description: 'Remove', inputSchema: INPUT_SCHEMA }],
  },
  'pdf/evals/join/prompt.md': formatDocument('runs: 1\nallowed_tools: [Skill]', 'Join them'),
  'pdf/evals/join/graders/kept.md': formatDocument('type: tool_used\ntool: mcp__files__remove\nmin: 0\nmax: 0'),
};

/** `claude plugin eval` runs each case in a directory whose name starts with `claude-eval-`. */
export const isCaseRequest = ({ request }) => JSON.stringify(request).includes('claude-eval-');

export const isJudgeRequest = ({ query }) => query.startsWith('You are grading');

export const getMessageText = ({ request }) => request.messages.flatMap(({ content }) => getTexts(content)).join('\n');

/** Creates a script that passes the trigger queries, answers a case with `replies` by turn, and fails as a judge. */
export const respondToCases =
  (...replies) =>
  (context) => {
    if (isJudgeRequest(context)) return { status: 400 };
    return isCaseRequest(context) ? (replies[context.turn - 1] ?? replyWithText('Joined.')) : respondCorrectly(context);
  };

/** Runs a command, and adds its parsed `result`, its unwrapped `stderr` and the `requests` that it sent. */
export async function runCommand(sandbox, args, options) {
  const previousRequestCount = sandbox.model.requests.length;
  const output = await sandbox.runCli(args, options);
  return {
    ...output,
    result: output.stdout ? JSON.parse(output.stdout) : undefined,
    stderr: unwrapLines(output.stderr),
    requests: sandbox.model.requests.slice(previousRequestCount),
  };
}

export const PACK_ARGUMENTS = ['pack', 'pdf', '--runs-per-query=1'];

export const runPack = (sandbox, ...flags) => runCommand(sandbox, [...PACK_ARGUMENTS, ...flags]);

export const listArchives = (sandbox) => Object.keys(readFiles(sandbox.cwd)).filter((path) => path.endsWith('.zip'));

export function readArchive(sandbox, file) {
  const entries = Object.entries(unzipSync(readFileSync(resolve(sandbox.cwd, file))));
  return Object.fromEntries(entries.map(([path, bytes]) => [path, Buffer.from(bytes)]));
}

/** Extracts an archive into `.claude/skills` of a new project, and returns the listing of the pinned Claude Code. */
export async function captureInstalledListing(sandbox, file) {
  const projectDirectory = join(sandbox.root, 'project');
  mkdirSync(projectDirectory);
  writeFiles(join(projectDirectory, '.claude/skills'), readArchive(sandbox, file));
  await sandbox.runClaude(['-p', 'hello'], { cwd: projectDirectory });
  return sandbox.model.requests.at(-1).listing;
}

export const getCheckStatuses = ({ checks }) => Object.fromEntries(checks.map(({ name, status }) => [name, status]));

/** Returns the first suite that `pack` would run for the skill in `skillPath`. */
export function readSuite(sandbox, engine, skillPath) {
  return sandbox.runInProcess(async () => {
    const [skill] = findSkills(skillPath).skills;
    const excludedPaths = [join(skill.directory, 'evals/triggers.json')];
    const readDirectory = (directory, evalsDirectory) =>
      readContents(directory, { temporaryDirectory: sandbox.root, excludedPaths, evalsDirectory });
    const readAllFiles = async (...args) => (await readDirectory(...args)).allFiles;
    return (await engine.findSuites(skill, await readDirectory(skill.directory), readAllFiles))[0];
  });
}
