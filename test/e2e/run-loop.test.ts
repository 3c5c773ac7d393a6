import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createSkillFile } from '../support/eval-data.ts';
import { callSkill, getListedText, getSchemaKey, replyWithStructuredOutput, replyWithText } from '../support/model.ts';
import { setUpSandbox } from '../support/setup.ts';

const DESCRIPTION = 'Use when: merge #1 "pages"';

function respondToRequest(context) {
  if (getSchemaKey(context) === 'descriptions') return replyWithStructuredOutput({ descriptions: [DESCRIPTION] });
  if (getSchemaKey(context) === 'concerns') return replyWithStructuredOutput({ concerns: [] });
  const isMatch = context.query.startsWith('merge') && getListedText(context, 'pdf') === DESCRIPTION;
  return isMatch ? callSkill('pdf') : replyWithText('Done.');
}

test('run-loop writes a description that the plain CLI lists in full, and its rewriter has no tools', async () => {
  const rows = [
    { query: 'merge these', should_trigger: true },
    { query: 'cook dinner', should_trigger: false },
  ];
  const files = { '.claude/skills/pdf/SKILL.md': createSkillFile('Documents.'), 'rows.json': rows };
  const sandbox = await setUpSandbox(files, respondToRequest);
  const flags = ['--eval-set=rows.json', '--runs-per-query=1', '--holdout=0', '--write'];
  const { exitCode, stdout, stderr } = await sandbox.runCli(['run-loop', '.claude/skills/pdf', ...flags]);
  expect(exitCode, stderr).toBe(0);
  expect(JSON.parse(stdout)).toMatchObject({ best_description: DESCRIPTION, best_score: '2/2' });
  const roleTools = sandbox.model.requests
    .filter(getSchemaKey)
    .map(({ request }) => request.tools.filter(({ defer_loading }) => !defer_loading).map(({ name }) => name));
  expect(roleTools).toEqual([['StructuredOutput'], ['StructuredOutput']]);

  expect(readFileSync(join(sandbox.cwd, '.claude/skills/pdf/SKILL.md'), 'utf8')).not.toContain('Documents.');
  await sandbox.runClaude(['-p', 'hello']);
  expect(getListedText(sandbox.model.requests.at(-1), 'pdf')).toBe(DESCRIPTION);
});
