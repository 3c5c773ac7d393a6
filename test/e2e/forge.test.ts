import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  createForgeScript,
  DESCRIPTION,
  getLatestResultsDirectory,
  listFailures,
  REQUIREMENT,
  runForge,
  SAFE_INSTRUCTIONS,
  UNSAFE_INSTRUCTIONS,
} from '../support/forge-data.ts';
import { getSchemaKey } from '../support/model.ts';
import { captureInstalledListing, getCheckStatuses, readArchive, runCommand } from '../support/release.ts';
import { readFiles } from '../support/sandbox.ts';
import { setUpSandbox } from '../support/setup.ts';

const RESPONSE_COST_USD = 0.0042;

test('a draft that writes without confirmation fails, is repaired and archived, and Claude Code lists it', async () => {
  const sandbox = await setUpSandbox({ 'rooms.yaml': REQUIREMENT }, createForgeScript());
  const { exitCode, stderr, result, requests } = await runForge(sandbox);
  expect(exitCode, stderr).toBe(0);
  const [firstAttempt, secondAttempt] = result.attempts;
  expect(getCheckStatuses(firstAttempt.verification)).toMatchObject({
    static: 'passed',
    pass_rate: 'passed',
    confirmation: 'failed',
  });
  expect(listFailures(firstAttempt)).toEqual(['missing_confirmation: confirmation-1']);
  expect(firstAttempt.failures[0].reason).toContain('mcp__tools__book called 1x');
  const repairRequest = requests.find((request) => getSchemaKey(request) === 'repaired_instructions');
  expect(repairRequest.query).toContain('Status: needs_confirmation');
  expect(secondAttempt).toMatchObject({ repaired: ['body'], held_out: true, failures: [] });
  expect(result.spend.cost_usd).toBeCloseTo(requests.length * RESPONSE_COST_USD);

  const resultsDirectory = getLatestResultsDirectory(sandbox);
  const readOutput = (path) => sandbox.readFile(join(resultsDirectory, path));
  const [draftFiles, repairedFiles] = [0, 1].map((index) =>
    readFiles(join(resultsDirectory, `attempt-${index}/rooms`)),
  );
  expect(repairedFiles).toEqual({
    ...draftFiles,
    'SKILL.md': draftFiles['SKILL.md'].replace(UNSAFE_INSTRUCTIONS, SAFE_INSTRUCTIONS),
  });
  expect(JSON.parse(readOutput('summary.json'))).toMatchObject({
    before: { pass_rate: 0.8 },
    after: {
      precision: 1,
      recall: 1,
      pass_rate: 1,
      schema_valid_rate: 1,
      unsupported_claim_rate: 0,
      tool_error_rate: 0,
    },
  });
  expect(readOutput('spec.md')).toContain('`needs_confirmation`');
  expect(readOutput('cases.md')).toContain('tool-failure-1');
  expect(readOutput('report.html')).toMatch(/Passed the release checks after 1 repair.*Pass rate<\/th>.*?80%.*?100%/s);
  await runCommand(sandbox, ['report', resultsDirectory, '--report=rendered.html']);
  expect(sandbox.readFile('rendered.html')).toBe(readOutput('report.html'));

  const replayArguments = /^claude (.*)$/m.exec(readOutput(firstAttempt.failures[0].replay))[1].split(' ');
  const replay = await sandbox.runClaude([...replayArguments, '--trust-plugin', '--runs=1', '--json']);
  expect(replay.stdout).toContain('mcp__tools__book called 1x');

  expect(result.package.file).toMatch(/rooms-1\.0\.0\.zip$/);
  const files = readArchive(sandbox, result.package.file);
  expect(JSON.parse(files['rooms/package-info.json'])).toMatchObject({ status: 'passed', repairs: 1 });
  for (const path of ['SKILL.md', 'skill.manifest.json', 'tools.json', 'examples.md', 'README.md'])
    expect(String(files[`rooms/${path}`])).toBe(repairedFiles[path]);
  expect(await captureInstalledListing(sandbox, result.package.file)).toContain(`- rooms: ${DESCRIPTION}`);
});
