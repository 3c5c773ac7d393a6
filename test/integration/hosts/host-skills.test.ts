import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { createSkillFile, labelQueries } from '../../support/eval-data.ts';
import { unwrapLines } from '../../support/eval-sandbox.ts';
import { overrideFakeHost } from '../../support/fake-host.ts';
import { setUpSandbox } from '../../support/setup.ts';
import { createMissingHost, DESCRIPTIONS_OPTION, NAME_ONLY_HOST } from './host-fixtures.ts';

async function setUpProject(directories) {
  const files = directories.flatMap((directory) => [
    [`${directory}/SKILL.md`, createSkillFile(`Merges the PDF files of ${directory}`)],
    [`${directory}/evals/triggers.json`, labelQueries([`merge ${directory}`])],
  ]);
  const sandbox = await setUpSandbox(Object.fromEntries(files));
  execFileSync('git', ['init', '-q'], { cwd: sandbox.cwd, env: sandbox.env });
  return sandbox;
}

const MIXED_PROJECT = ['.agents/skills/pdf', '.agents/skills/csv', '.codex/skills/sql', '.claude/skills/zip'];

test.each([
  [['.agents/skills/pdf', '--host=codex'], ['pdf'], ['csv', 'sql']],
  [['.agents/skills/pdf', '--host=copilot'], ['pdf'], ['csv', 'zip']],
  [['.', '--host=gemini'], ['csv', 'pdf'], []],
  [['.'], ['zip'], []],
  [['.', '--host=claude-code', '--host=codex'], ['csv', 'pdf', 'sql', 'zip'], []],
])('%j selects the project skills that the host loads', async (args, skills, competitors) => {
  const { runCli } = await setUpProject(MIXED_PROJECT);
  const { stdout } = await runCli(['run-eval', ...args, '--dry-run']);
  expect(JSON.parse(stdout)).toMatchObject({ skills, competitors, fixture: '.' });
});

test('the copies of a skill for several hosts are one skill', async () => {
  const { runCli } = await setUpProject(['.agents/skills/pdf', '.claude/skills/pdf']);
  const { stdout, stderr } = await runCli(['run-eval', '.', '--host=opencode', '--dry-run']);
  expect(JSON.parse(stdout)).toMatchObject({ skills: ['pdf'], competitors: [] });
  expect(stderr).not.toContain('does not load');
});

test("a skill outside the host's directories is measured, with a note", async () => {
  const { runCli } = await setUpProject(['.agents/skills/pdf']);
  const { stdout, stderr } = await runCli(['run-eval', '.', '--dry-run']);
  expect(JSON.parse(stdout).skills).toEqual(['pdf']);
  expect(unwrapLines(stderr)).toContain('Claude Code does not load skills from .agents/skills');
});

test('inspect --host all shows the entry of each skill on each host, with the line to change', async () => {
  const changeListing = (change) => ({ preflight: ({ listing }) => ({ listing: change(listing) }) });
  overrideFakeHost({
    hosts: {
      codex: NAME_ONLY_HOST,
      gemini: createMissingHost('gemini'),
      opencode: changeListing(([csv, pdf]) => [{ ...csv, text: 'Merges...' }, pdf]),
      copilot: { ...changeListing(([csv]) => [csv]), explainEntry: () => ({ message: 'put it in quotes.', line: 7 }) },
    },
  });
  const { runCli, model } = await setUpProject(['skills/pdf', 'skills/csv']);
  const { exitCode, stdout, stderr } = await runCli(['inspect', 'skills', '--host=all']);
  expect([exitCode, JSON.parse(stdout).summary, model.requests]).toEqual([1, { skills: 2, problems: 2 }, []]);
  const text = unwrapLines(stderr);
  expect(text).toContain('csv whole name only not installed cut whole pdf whole name only not installed whole dropped');
  expect(text).toContain('skills/pdf/SKILL.md:7 Copilot CLI put it in quotes.');
  expect(text).toContain('npm install -g gemini');
  expect(text).toContain(`--host-option ${DESCRIPTIONS_OPTION}`);

  const withDescriptions = await runCli(['inspect', 'skills', '--host=codex', `--host-option=${DESCRIPTIONS_OPTION}`]);
  expect(withDescriptions.exitCode).toBe(0);
  expect(unwrapLines(withDescriptions.stderr)).toContain('csv whole pdf whole');
  expect((await runCli(['inspect', 'skills', '--host=codex', '--host=gemini'])).exitCode).toBe(2);
});
