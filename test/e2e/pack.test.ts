import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createSkillFile, DESCRIPTION } from '../support/eval-data.ts';
import { callSkill } from '../support/model.ts';
import { spyOnClaude } from '../support/processes.ts';
import {
  CASE_FILES,
  captureInstalledListing,
  getCheckStatuses,
  listArchives,
  PACK_ARGUMENTS,
  readArchive,
  respondToCases,
  runPack,
  SKILL_FILES,
} from '../support/release.ts';
import { readFiles } from '../support/sandbox.ts';
import { setUpSandbox } from '../support/setup.ts';

const RESPONSE_COST_USD = 0.0042;

test('runs the cases on a copy without permissions or publishing, and Claude Code lists the archived skill', async () => {
  const sandbox = await setUpSandbox({ ...SKILL_FILES, ...CASE_FILES }, respondToCases(callSkill('pdf:pdf')));
  const spy = spyOnClaude(sandbox);
  const originalFiles = readFiles(join(sandbox.cwd, 'pdf'));
  const { exitCode, result, stderr, requests } = await runPack(sandbox, `--claude-path=${spy.path}`);

  expect(exitCode, stderr).toBe(0);
  expect(getCheckStatuses(result.verification)).toMatchObject({ pass_rate: 'passed', skill_used: 'passed' });
  expect(result.spend.cost_usd).toBeCloseTo(requests.length * RESPONSE_COST_USD);
  const packageInfo = JSON.parse(readArchive(sandbox, result.package.file)['pdf/package-info.json']);
  const [pinnedVersion] = (await sandbox.runClaude(['--version'])).stdout.split(' ');
  expect(packageInfo).toMatchObject({ quality_tested: true, cli_version: pinnedVersion });
  const commandLines = spy.listProcesses().flatMap(({ args }) => (args.startsWith('plugin eval') ? [args] : []));
  expect(commandLines.map((args) => /--no-publish/.test(args) && !/--allow|--scaffold/.test(args))).toEqual([
    true,
    true,
  ]);
  expect(readFiles(join(sandbox.cwd, 'pdf'))).toEqual(originalFiles);
  expect(readdirSync(sandbox.tmp)).toEqual([]);
  expect(await captureInstalledListing(sandbox, result.package.file)).toContain(`- pdf: ${DESCRIPTION}`);
});

test('SIGINT during a case terminates it and leaves no archive or temporary file', async () => {
  // This skill has no trigger runs, so the first request is that of the case.
  const skillFile = createSkillFile(DESCRIPTION, 'version: 1.0.0\ndisable-model-invocation: true\n');
  const sandbox = await setUpSandbox({ 'pdf/SKILL.md': skillFile, ...CASE_FILES }, () => {
    command.kill('SIGINT');
    return { hang: true };
  });
  const command = sandbox.runCli(PACK_ARGUMENTS);
  expect([(await command).exitCode, listArchives(sandbox), readdirSync(sandbox.tmp)]).toEqual([130, [], []]);
});
