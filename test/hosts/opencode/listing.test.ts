import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { executeAttempt } from '../../contract/host-fixture.ts';
import { setUpHarnessSandbox } from '../support/sandbox.ts';
import { harness } from './harness.ts';

const createFile = (name, lines) => `---\nname: ${name}\n${lines}\n---\nThe body\n`;

/** Each case is `name: [file, expected line and message]`. A skill without the second is listed whole. */
const CASES = {
  colon: [createFile('colon', 'description: Use when: merging')],
  long: [createFile('long', `description: ${'word '.repeat(400)}end`)],
  markup: [createFile('markup', 'description: |-\n  <b> & "c"\n  second line')],
  bom: [`\ufeff${createFile('bom', 'description: Has a mark')}`.replaceAll('\n', '\r\n')],
  quote: [createFile('quote', 'description: "Quoted" then more'), /^3 .*not valid YAML/],
  list: [createFile('list', 'description: [a, b]'), /^3 .*description as text/],
  repeated: [createFile('repeated', 'description: One\ndescription: Two'), /^4 .*is repeated/],
  undescribed: [createFile('undescribed', 'license: MIT'), /has no description/],
  unnamed: ['---\ndescription: Has no name\n---\n', /Add "name: unnamed"/],
  indented: [`\n${createFile('indented', 'description: Starts at line 2')}`, /^1 .*Make --- its first line/],
};

test('inspect names the line to change for each skill that OpenCode drops', async () => {
  const files = Object.entries(CASES).map(([name, [file]]) => [`.agents/skills/${name}/SKILL.md`, file]);
  const sandbox = await setUpHarnessSandbox(harness, undefined, Object.fromEntries(files));
  const { stdout } = await sandbox.runCli(['inspect', '--skill-path', '.agents/skills', '--host', 'opencode']);
  const [{ entries }] = JSON.parse(stdout).hosts;
  for (const [name, [, expectedProblem]] of Object.entries(CASES)) {
    const { status, problem } = entries.find(({ skill }) => skill === name);
    expect.soft(status, name).toBe(expectedProblem ? 'dropped' : 'whole');
    if (expectedProblem) expect.soft(`${problem?.line} ${problem?.message}`, name).toMatch(expectedProblem);
  }
});

test('the request of a run equals that of plain `opencode run`', async () => {
  const files = { 'app/AGENTS.md': 'First choice', 'app/CLAUDE.md': 'Second choice' };
  const sandbox = await setUpHarnessSandbox(harness, undefined, files);
  await executeAttempt(await sandbox.prepareEnvironment({ fixturePath: 'app' }), 'Merge "two" files');
  const cwd = join(sandbox.cwd, 'app');
  cpSync(join(sandbox.cwd, 'skills'), join(cwd, '.agents/skills'), { recursive: true });
  await sandbox.runProgram('opencode', ['run', '--title', 'title'], { cwd, input: 'Merge "two" files' });
  const directoryPattern = new RegExp(
    `${RegExp.escape(sandbox.root)}/(cwd/app|tmp/\\w+/project|tmp/\\w+/tmp|tmp)`,
    'g',
  );
  const [actualBody, expectedBody] = sandbox.model.requests.map(({ body }) =>
    JSON.parse(JSON.stringify(body).replace(directoryPattern, '')),
  );
  expect(actualBody.messages[0].content).toContain('First choice');
  expect(actualBody).toEqual(expectedBody);
});
