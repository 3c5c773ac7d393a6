import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getTexts } from '../../src/hosts/claude-code/protocol.ts';
import { createSkillFile } from '../support/eval-data.ts';
import { callSkill, getSchemaKey, replyWithStructuredOutput, replyWithText } from '../support/model.ts';
import { setUpSandbox, useInProcessCli } from '../support/setup.ts';

useInProcessCli();

const [OLD_LINE, NEW_LINE] = ['Use the pdf skill for faxes.', 'Use the pdf skill to merge files.'];
const createSource = (line) =>
  `Be brief.\n\n<!-- skill-trigger routing rule: begin pdf -->\n- ${line}\n<!-- skill-trigger routing rule: end pdf -->\n`;
const getInstructions = ({ request }) =>
  request.messages
    .flatMap(({ content }) => getTexts(content))
    .join()
    .match(/Be brief\..*?(?=\s*<\/system-reminder>)/s)?.[0];

function respondToRequest(context) {
  if (getSchemaKey(context) === 'routing_rules')
    return replyWithStructuredOutput({ routing_rules: [{ lines: [{ skill: 'pdf', text: NEW_LINE }] }] });
  if (getSchemaKey(context) === 'concerns') return replyWithStructuredOutput({ concerns: [] });
  const isMatch = context.query.startsWith('merge') && getInstructions(context).includes(NEW_LINE);
  return isMatch ? callSkill('pdf') : replyWithText('Done.');
}

test('a rule is measured without the old block, with the instructions that the plain CLI sends after --write', async () => {
  const rows = ['merge these', 'merge those', 'cook dinner', 'cook lunch'].map((query) => ({
    query,
    should_trigger: query.startsWith('merge'),
  }));
  const files = {
    '.claude/skills/pdf/SKILL.md': createSkillFile('Documents.'),
    '.claude/skills/pdf/triggers.json': rows,
    'CLAUDE.md': createSource(OLD_LINE),
  };
  const sandbox = await setUpSandbox(files, respondToRequest);
  await sandbox.runProgram('git', ['init', '-q']);
  const flags = ['--runs-per-query=1', '--max-iterations=1', '--routing-rule', '--write'];
  const { stdout, stderr } = await sandbox.runCli(['run-loop', '.claude/skills/pdf', ...flags]);
  expect(JSON.parse(stdout).routing_rule?.status, stderr).toBe('accepted');
  expect(readFileSync(join(sandbox.cwd, 'CLAUDE.md'), 'utf8')).toBe(createSource(NEW_LINE));
  expect(getInstructions(sandbox.model.requests[0])).toContain(OLD_LINE);
  const measuredInstructions = getInstructions(sandbox.model.requests.at(-1));
  expect(measuredInstructions).not.toContain(OLD_LINE);

  await sandbox.runClaude(['-p', 'hello']);
  expect(getInstructions(sandbox.model.requests.at(-1))).toBe(measuredInstructions);
});
