import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkEvalSets } from '../../../../src/features/inspect/eval-set-advice.ts';
import { locateEvalSets } from '../../../../src/features/inspect/eval-set-coverage.ts';
import { checkFrontMatterKeys } from '../../../../src/features/inspect/front-matter-advice.ts';
import { claudeCodeConfiguration } from '../../../../src/hosts/claude-code/configuration/index.ts';
import { parseSkill, readSkill } from '../../../../src/skills/read-skill.ts';
import { UserError } from '../../../../src/util/errors.ts';
import { areNearDuplicates, extractWords, findNearDuplicates } from '../../../../src/util/text/words.ts';
import { createSkillFiles } from '../../../support/inspect.ts';
import { setUpSandbox } from '../../../support/setup.ts';
import { edgeCaseText, formatSkillFile } from '../../../support/skill-edge-cases.ts';

const HOST = { name: 'Claude Code', frontMatterKeys: claudeCodeConfiguration.frontMatterKeys };

const getFrontMatterAdvice = (keys, directory = 'mail', body = undefined) =>
  checkFrontMatterKeys(parseSkill(formatSkillFile(keys, body), `/${directory}/SKILL.md`), HOST).map(
    ({ line, message }) => `${line} ${message}`,
  );
const VALID_KEYS = 'name: mail\ndescription: Sorts';

test('the keys of the specification and of the host produce no advice', () => {
  const keys = 'license: MIT\nmetadata:\n  v: "1"\nallowed-tools: Read\nwhen_to_use: Asked\ncontext: fork\nhooks: {}';
  expect(getFrontMatterAdvice(`${VALID_KEYS}\n${keys}`)).toEqual([]);
  expect(getFrontMatterAdvice(`name: 邮件-2\ndescription: ${'😀'.repeat(1024)}`, '邮件-2')).toEqual([]);
});

test.each([
  ['description: Sorts', /^1 .*requires a name/],
  ['name: Mail\ndescription: Sorts', /^2 .*lowercase/],
  ['name: a--b\ndescription: Sorts', /^2 .*single hyphens/],
  ['name: post\ndescription: Sorts', /^2 .*directory name, "mail"/],
  [`name: mail\ndescription: ${'x'.repeat(1025)}`, /^3 .*1024 .* 1025/],
  ['name: mail\ndescription: Use when: asked', /^3 .*not valid YAML/],
  [`${VALID_KEYS}\ndescription: Again`, /^4 .*is duplicated/],
  [`${VALID_KEYS}\ncompatibility: ${'x'.repeat(501)}`, /^4 .*500/],
  [`${VALID_KEYS}\nallowed-tools: [Read]`, /^4 .*on one line/],
  [`${VALID_KEYS}\nmetadata:\n  v: 1.0`, /^4 .*only strings .*"v"/],
  [`${VALID_KEYS}\nauthor: A\ntags: [a]`, /^4 .*"author", "tags".*metadata/],
  [`${VALID_KEYS}\nuse-when: Asked`, /^4 .*mean when_to_use/],
  [`${VALID_KEYS}\nwhenToUse: Asked`, /^4 .*mean when_to_use/],
  [`${VALID_KEYS}\nuser-invokable: false`, /^4 .*mean user-invocable/],
  [`${VALID_KEYS}\ndisable_model_invocation: true`, /^4 .*mean disable-model-invocation/],
  [`${VALID_KEYS}\nDescripton: More`, /^4 .*Move its content into description/],
])('%j produces one finding', (keys, message) => {
  expect(getFrontMatterAdvice(keys)).toEqual([expect.stringMatching(message)]);
});

test('a key that only another host reads is unknown, and is never suggested', () => {
  const skill = parseSkill(formatSkillFile(`${VALID_KEYS}\nwhen_to_use: Asked\nuse-when: Asked`), '/mail/SKILL.md');
  expect(checkFrontMatterKeys(skill, { name: 'Other Host', frontMatterKeys: [] })).toMatchObject([
    { kind: 'spec', message: expect.stringContaining('nor Other Host defines "when_to_use", "use-when"') },
  ]);
});

test('a name over 64 characters and a file over 500 lines produce advice', () => {
  const name = 'a'.repeat(65);
  expect(getFrontMatterAdvice(`name: ${name}\ndescription: Sorts`, name, 'x\n'.repeat(500))).toEqual([
    expect.stringMatching(/allows 64/),
    expect.stringMatching(/504 lines/),
  ]);
});

test('advice on any front matter has a line number within the file', async () => {
  const property = fc.property(edgeCaseText, (text) => {
    const source = formatSkillFile(text);
    for (const { line } of checkFrontMatterKeys(parseSkill(source, '/mail/SKILL.md'), HOST))
      expect(source.split('\n')[line - 1]).toBeDefined();
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

const createRows = (count, should_trigger) =>
  Array.from({ length: count }, (_, index) => ({ query: `${should_trigger} case ${index}`, should_trigger }));
const VALID_SET = [...createRows(8, true), ...createRows(5, false)];
const LONG_QUERY = 'please sort all of the mail in my inbox by sender';

async function getEvalSetAdvice(content, isExplicit = false) {
  const { cwd } = await setUpSandbox({ ...createSkillFiles('.', 'mail'), 'mail/triggers.json': content });
  const skills = [readSkill(join(cwd, 'mail/SKILL.md'))];
  const evalSets = locateEvalSets(skills, skills, {
    skillPath: cwd,
    evalSet: isExplicit ? [join(cwd, 'mail/triggers.json')] : [],
  });
  return checkEvalSets(skills, evalSets).map(({ kind, line }) => `${line} ${kind}`);
}

test.each([
  ['no defect', VALID_SET, []],
  ['only positives', createRows(20, true), ['1 one-class']],
  ['only negatives', createRows(20, false), ['1 one-class']],
  ['one query too few', VALID_SET.slice(1), ['1 too-few']],
  ['an exact duplicate', [...VALID_SET, VALID_SET[0]], ['1 eval-set']],
  ['a missing label', [...VALID_SET, { query: 'x' }], ['1 eval-set']],
  [
    'a near-duplicate',
    [...[LONG_QUERY, `${LONG_QUERY} now!`].map((query) => ({ query, should_trigger: true })), ...VALID_SET],
    ['7 near-duplicates'],
  ],
  [
    'a similar query with the other label',
    [
      { query: LONG_QUERY, should_trigger: true },
      { query: `${LONG_QUERY} later`, should_trigger: false },
      ...VALID_SET,
    ],
    [],
  ],
])('an eval set with %s produces the expected advice', async (_, content, expected) => {
  expect(await getEvalSetAdvice(content)).toEqual(expected);
});

test('an invalid eval set throws when it is specified explicitly', async () => {
  await expect(getEvalSetAdvice('[', true)).rejects.toThrow(UserError);
});

test('near-duplicates equal the result of a pairwise comparison, in any script', async () => {
  const text = fc.subarray([...'abcdefghijkl']).map((words) => words.join(' '));
  const property = fc.property(fc.uniqueArray(text, { maxLength: 30 }), (texts) => {
    const expected = texts.filter((a, index) =>
      texts.slice(0, index).some((b) => areNearDuplicates(extractWords(a), extractWords(b))),
    );
    expect(findNearDuplicates(texts, String).map(([later]) => later)).toEqual(expected);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
  const chinese = [
    '请帮我把收件箱里的邮件按发件人分类整理',
    '请帮我把收件箱里的邮件按发件人分类整理好',
    '请帮我订一张机票',
  ];
  expect(findNearDuplicates(chinese, String)).toEqual([[chinese[1], chinese[0]]]);
});
