import { expect, test } from 'vitest';
import { checkFiles } from '../../../src/features/pack/static-checks.ts';
import { createFileTree } from '../../../src/util/file-tree.ts';

async function findProblemKinds(body, tools = []) {
  const packageFiles = createFileTree({ 'SKILL.md': body, 'scripts/run.py': '', 'a b.md': '' });
  const problems = await checkFiles({ packageFiles, omittedPaths: [], problems: [] }, { tools });
  return problems.map(({ kind }) => kind);
}

const formatVariable = (name) => `\${CLAUDE_${name}}`;

test.each([
  ['This never fails.', 'absolute-claim'],
  ['description: "It is 100% accurate"', 'absolute-claim'],
  ['Guaranteed to work on scans', 'absolute-claim'],
  ['Run `scripts/Run.py`.', 'missing-file'],
  ['```sh\npython scripts/gone.py\n```', 'missing-file'],
  ['Read references/api.md first.', 'missing-file'],
  ['See [it](../other/SKILL.md).', 'missing-file'],
  [`Run ${formatVariable('SKILL_DIR')}/gone.py`, 'missing-file'],
  [`Run ${formatVariable('PLUGIN_ROOT')}/scripts/run.py`, 'missing-file'],
])('%j is a problem', async (body, kind) => {
  expect(await findProblemKinds(body)).toEqual([kind]);
});

test.each([
  'Never claim that it always works.',
  'Avoid words such as "never fails".',
  'It never fails silently.',
  'OCR is not 100% accurate.',
  'Run `scripts/run.py`, or see [all](scripts/), [this](a%20b.md#top) and [that](<a b.md>).',
  "Edit the project's src/index.ts, or scripts/<name>.py.",
  'See [the site](https://example.com/a.md), [below](#usage) and `[text](file.md)`.',
  '```md\n[text](file.md) never fails\n```',
])('%j is not a problem', async (body) => {
  expect(await findProblemKinds(body)).toEqual([]);
});

test.each([
  ['Ask the user to confirm before `send`.', []],
  ["Never call send without the user's approval.", []],
  ['`send` mails it without a subject. Have the user confirm first.', []],
  ['Get confirmation before any write.', []],
  ['Call send without confirmation.', ['no-confirmation']],
  ['Call send; do not ask for permission.', ['no-confirmation']],
  ['- Call send.\n- Confirm the date.', ['no-confirmation']],
])('with a write tool, %j has the problems %j', async (body, expectedKinds) => {
  expect(await findProblemKinds(body, [{ name: 'send', type: 'write' }])).toEqual(expectedKinds);
});
