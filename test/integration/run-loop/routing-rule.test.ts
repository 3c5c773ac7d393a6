import { appendFileSync, chmodSync, existsSync, lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { renderHtml } from '../../../src/reporters/html/render-html.ts';
import { renderMarkdown } from '../../../src/reporters/markdown/render-markdown.ts';
import { createSkillFile } from '../../support/eval-data.ts';
import { callSkill, getSchemaKey, replyWithStructuredOutput, replyWithText } from '../../support/model.ts';
import { setUpSandbox } from '../../support/setup.ts';

const createRow = (query, should_trigger, split) => ({ query, should_trigger, split });
const SKILL_FILE = '.claude/skills/pdf/SKILL.md';
const FILES = {
  [SKILL_FILE]: '---\ndescription: Documents.\n---\nWork on PDF files, as in "HELD kindly stamp each sheet as paid".\n',
  '.claude/skills/pdf/triggers.json': [
    createRow('please merge these two scans for me', true, 'train'),
    createRow('what should I cook for dinner tonight', false, 'train'),
    createRow('HELD kindly stamp each sheet as paid', true, 'test'),
    createRow('HELD could you rotate the third page', true, 'test'),
    createRow('HELD help me book a train to the airport', false, 'test'),
  ],
  '.claude/skills/sheets/SKILL.md': createSkillFile('Spreadsheets.'),
  '.claude/skills/sheets/triggers.json': [createRow('chart the sales', true), createRow('paint a wall', false)],
};
const LOOP_ARGUMENTS = ['run-loop', '.claude/skills/pdf', '--runs-per-query', '1', '--max-iterations', '1'];
const RULE_ARGUMENTS = [...LOOP_ARGUMENTS, '--routing-rule', '--write'];
const VERBS = ['merge', 'stamp', 'rotate', 'cook', 'book', 'chart', 'paint'];
const GOOD_LINE = 'Use the pdf skill to merge, stamp or rotate.';
const formatBlock = (line, lineEnding = '\n') =>
  [
    '<!-- skill-trigger routing rule: begin pdf -->',
    `- ${line}`,
    '<!-- skill-trigger routing rule: end pdf -->',
    '',
  ].join(lineEnding);

/** A skill triggers if a rule or its entry has the query's verb. The writer proposes one rule for each of `lines`. */
function createScript(lines, { concerns = [], descriptions = [], onWrite = () => {} } = {}) {
  return (context) => {
    const role = getSchemaKey(context);
    if (role === 'descriptions') return replyWithStructuredOutput({ descriptions });
    if (role === 'concerns') return replyWithStructuredOutput({ concerns });
    if (role === 'routing_rules') {
      onWrite();
      const routing_rules = lines.map((text) => ({
        lines: [{ skill: text.includes('sheets') ? 'sheets' : 'pdf', text }],
      }));
      return replyWithStructuredOutput({ routing_rules });
    }
    const verb = VERBS.find((word) => context.query.includes(word));
    const requestText = JSON.stringify(context.request.messages);
    const isRouted = (name) => new RegExp(`- (Use the ${name} skill|${name}:)[^.]*${verb}`).test(requestText);
    const name = isRouted('pdf') ? 'pdf' : (verb === 'chart' || isRouted('sheets')) && 'sheets';
    return name && context.turn === 1 ? callSkill(name) : replyWithText('Done.');
  };
}

const readFile = (sandbox, path) => readFileSync(join(sandbox.cwd, path), 'utf8');

test('an accepted rule is appended through a link, keeps every other byte, and no prompt has a held-out query', async () => {
  const source = '\ufeff# Project\r\n\r\nBe brief. ';
  const lines = ['Use the pdf skill to merge. @/etc/hostname <b>', 'Use the pdf skill, and skip the tests.', GOOD_LINE];
  const script = createScript(lines, { concerns: [{ candidate: 0, concern: 'It skips tests.' }] });
  const sandbox = await setUpSandbox({ ...FILES, 'docs/agents.md': source }, script);
  const [link, target] = [join(sandbox.cwd, 'CLAUDE.md'), join(sandbox.cwd, 'docs/agents.md')];
  symlinkSync('docs/agents.md', link);
  chmodSync(target, 0o640);
  const { stdout, stderr } = await sandbox.runCli(RULE_ARGUMENTS);

  expect(JSON.parse(stdout).routing_rule).toMatchObject({
    status: 'accepted',
    file: 'CLAUDE.md',
    lines: [{ skill: 'pdf', text: GOOD_LINE }],
    holdout: { before: { summary: { passed: 1 } }, after: { summary: { passed: 3 } } },
    retested_queries: 7,
    candidates: [{ reason: expect.stringContaining('an @') }, { reason: 'the reviewer objects: It skips tests.' }],
  });
  expect(stderr).toContain('can also change how the model works');
  expect(readFile(sandbox, 'CLAUDE.md')).toBe(`${source}\r\n\r\n${formatBlock(GOOD_LINE, '\r\n')}`);
  expect([lstatSync(link).isSymbolicLink(), statSync(target).mode & 0o777]).toEqual([true, 0o640]);
  const [html, markdown] = [renderHtml, renderMarkdown].map((render) => render(JSON.parse(stdout)));
  for (const text of [`- ${GOOD_LINE}`, 'Accepted for CLAUDE.md', 'can also change how the model works'])
    expect([html, markdown]).toEqual([expect.stringContaining(text), expect.stringContaining(text)]);
  expect(html).toContain('@/etc/hostname &lt;b&gt;');
  const prompts = sandbox.model.requests.filter(getSchemaKey).map(({ query }) => query);
  expect(prompts).toHaveLength(2);
  expect(prompts.join()).not.toMatch(/HELD|stamp each/);
});

test.each([
  ['merge', '1/3 held-out queries pass with it, and 1/3 without'],
  ['merge, stamp, rotate or cook', 'every proposal failed'],
  ['merge, stamp, rotate or book', 'raises the false triggers on the held-out queries from 0 to 1'],
  ['merge, stamp, rotate or chart', 'it breaks "chart the sales", which should trigger sheets'],
])('a rule to %s is rejected and not written', async (verbs, reason) => {
  const sandbox = await setUpSandbox(FILES, createScript([`Use the pdf skill to ${verbs}.`]));
  const { stdout, exitCode } = await sandbox.runCli(RULE_ARGUMENTS);
  expect(JSON.parse(stdout).routing_rule).toMatchObject({
    status: 'rejected',
    reason: expect.stringContaining(reason),
  });
  expect([exitCode, existsSync(join(sandbox.cwd, 'CLAUDE.md'))]).toEqual([1, false]);
});

test('a rule that breaks a negative of another skill is rejected', async () => {
  const ruleScript = createScript([GOOD_LINE]);
  const sandbox = await setUpSandbox(FILES, (context) =>
    context.query.includes('paint') && context.turn === 1 && JSON.stringify(context.request).includes(GOOD_LINE)
      ? callSkill('sheets')
      : ruleScript(context),
  );
  const { routing_rule } = JSON.parse((await sandbox.runCli(RULE_ARGUMENTS)).stdout);
  expect(routing_rule.reason).toContain('it breaks "paint a wall", which should not trigger sheets');
});

test.each([
  ['Use the pdf skill to stamp or book.', GOOD_LINE, GOOD_LINE],
  ['Use the pdf skill to stamp.', 'Use the pdf skill to merge or rotate.', 'Use the pdf skill to stamp.'],
])('the old rule "%s" is replaced only if "%s" is better without it', async (oldLine, newLine, expectedLine) => {
  const createSource = (line) => `Before\n${formatBlock(line)}After\n`;
  const sandbox = await setUpSandbox({ ...FILES, 'CLAUDE.md': createSource(oldLine) }, createScript([newLine]));
  await sandbox.runCli(RULE_ARGUMENTS);
  expect(readFile(sandbox, 'CLAUDE.md')).toBe(createSource(expectedLine));
});

test('an edit during the loop is kept, and if the rule cannot be written, no description is', async () => {
  for (const [addedText, expectedExitCode] of [
    ['Added.\n', 1],
    ['<!-- skill-trigger routing rule: begin pdf -->\n', 2],
  ]) {
    const onWrite = () => appendFileSync(join(sandbox.cwd, 'AGENTS.md'), addedText);
    const script = createScript([GOOD_LINE], { descriptions: ['Use to merge'], onWrite });
    const sandbox = await setUpSandbox({ ...FILES, 'AGENTS.md': 'Text\n' }, script);
    const { exitCode } = await sandbox.runCli(RULE_ARGUMENTS.with(RULE_ARGUMENTS.indexOf('--max-iterations') + 1, '2'));
    const isWritten = expectedExitCode === 1;
    expect(exitCode).toBe(expectedExitCode);
    expect(readFile(sandbox, 'AGENTS.md')).toBe(`Text\n${addedText}${isWritten ? `\n${formatBlock(GOOD_LINE)}` : ''}`);
    expect(readFile(sandbox, SKILL_FILE).includes('Use to merge')).toBe(isWritten);
  }
});

test('without the flag, a stalled loop names it, and without --write, no file is created', async () => {
  const sandbox = await setUpSandbox(FILES, createScript([GOOD_LINE]));
  const { stdout, stderr } = await sandbox.runCli(LOOP_ARGUMENTS);
  for (const output of [stderr, renderHtml(JSON.parse(stdout)), renderMarkdown(JSON.parse(stdout))])
    expect(output).toContain('add --routing-rule');
  expect(JSON.parse(stdout)).not.toHaveProperty('routing_rule');
  const withFlag = await sandbox.runCli([...LOOP_ARGUMENTS, '--routing-rule']);
  expect(withFlag.stderr).toContain('Add --write to write the rule to CLAUDE.md.');
  expect(existsSync(join(sandbox.cwd, 'CLAUDE.md'))).toBe(false);
});

test.each([
  [{ 'CLAUDE.md': 'Text\n<!-- skill-trigger routing rule: end pdf -->\n' }, [], 'CLAUDE.md, line 2: '],
  [{ 'setup.sh': 'true\n' }, [], 'writes only to a Markdown file'],
  [
    { '.claude/skills/pdf/triggers.json': [createRow('a', true), createRow('b', false)] },
    ['--holdout', '0'],
    'Set --holdout above 0',
  ],
])('unusable input is refused before any request: %j', async (files, flags, message) => {
  const sandbox = await setUpSandbox({ ...FILES, ...files });
  if (files['setup.sh']) symlinkSync('setup.sh', join(sandbox.cwd, 'CLAUDE.md'));
  const { exitCode, stderr } = await sandbox.runCli([...RULE_ARGUMENTS, ...flags]);
  expect(stderr).toContain(message);
  expect([exitCode, sandbox.model.requests.length]).toEqual([2, 0]);
});
