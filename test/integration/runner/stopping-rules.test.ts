import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { isHit } from '../../../src/formats/label.ts';
import { createQueryResult } from '../../../src/runner/evaluate-queries.ts';
import { getExplicitMaxTurns, resolveStoppingRules } from '../../../src/runner/stopping-rules.ts';
import { TriggerDetector } from '../../../src/runner/trigger-detector.ts';
import { computeScores } from '../../../src/statistics/scores.ts';
import { createSkillFile } from '../../support/eval-data.ts';
import { callSkill, listFiles, replyWithText, respondByTurn } from '../../support/model.ts';
import { setUpSandbox } from '../../support/setup.ts';

const SKILL_FILES = {
  'skills/deploy/SKILL.md': createSkillFile('Deploy'),
  'skills/planning/SKILL.md': createSkillFile('Plan'),
};
const callAfterReading = (turnCount, name) => [...Array(turnCount).fill(listFiles()), callSkill(name)];

async function setUpRows(files, replies) {
  const sandbox = await setUpSandbox({ ...SKILL_FILES, ...files }, respondByTurn(replies));
  async function runEval(...args) {
    const { stdout, stderr } = await sandbox.runCli(['run-eval', '--runs-per-query=1', ...args]);
    const result = JSON.parse(stdout);
    return { ...result, stderr, rows: result.results.map(({ skill, query, pass }) => `${skill} ${query}: ${pass}`) };
  }
  return { ...sandbox, runEval };
}

test('a positive gets 15 turns and 2,000 characters, a negative gets 4 turns, and a miss names its limit', async () => {
  const replies = {
    'turn 8': callAfterReading(7, 'deploy'),
    'turn 16': callAfterReading(15, 'deploy'),
    'after 1,040 characters': [[replyWithText('x'.repeat(1040)), callSkill('deploy')]],
    'after 2,001 characters': [[replyWithText('x'.repeat(2001)), callSkill('deploy')]],
    'negative at turn 4': callAfterReading(3, 'deploy'),
    'negative at turn 5': callAfterReading(4, 'deploy'),
  };
  const rows = Object.keys(replies).map((query) => ({ query, should_trigger: !query.startsWith('negative') }));
  const sandbox = await setUpRows({ 'skills/deploy/triggers.json': rows }, replies);
  const { results, stamp } = await sandbox.runEval('skills/deploy');
  expect(results.map(({ run_details: [run] }) => run.reason)).toEqual([
    'triggered at turn 8',
    'stopped at the limit of 15 turns',
    'triggered at turn 1',
    'answered without a tool; stopped at the limit of 2,000 characters in one message',
    'triggered at turn 4',
    'stopped at the limit of 4 turns',
  ]);
  expect(stamp).toMatchObject({ max_turns: 15, negative_max_turns: 4, max_message_characters: 2000 });
  expect(sandbox.model.requests.filter(({ query }) => query === 'negative at turn 5')).toHaveLength(4);

  const listTriggers = async (...flags) =>
    (await sandbox.runEval('skills/deploy', ...flags)).results.map((row) => row.triggers);
  expect(await listTriggers('--full-run')).toEqual([1, 1, 1, 1, 1, 1]);
  expect(await listTriggers('--max-turns=15')).toEqual([1, 0, 1, 0, 1, 1]);
  expect(await listTriggers('--max-turns=3')).toEqual([0, 0, 1, 0, 0, 0]);
});

test('a skill has the same verdict alone and in its collection', async () => {
  const replies = {
    together: [[callSkill('planning'), callSkill('deploy')]],
    sequence: [callSkill('planning'), callSkill('deploy')],
    late: [...callAfterReading(4, 'planning'), callSkill('deploy')],
  };
  const createRows = (should_trigger) => Object.keys(replies).map((query) => ({ query, should_trigger }));
  const files = { 'skills/deploy/triggers.json': createRows(true), 'skills/planning/triggers.json': createRows(false) };
  const sandbox = await setUpRows(files, replies);
  const aloneRows = [
    ...(await sandbox.runEval('skills/deploy')).rows,
    ...(await sandbox.runEval('skills/planning')).rows,
  ];
  expect(aloneRows).toEqual([
    ...['deploy together: true', 'deploy sequence: true', 'deploy late: true'],
    ...['planning together: false', 'planning sequence: false', 'planning late: true'],
  ]);
  expect((await sandbox.runEval('skills')).rows.sort()).toEqual(aloneRows.sort());
});

test('for any calls and labels, a label is decided the same with and without the other labels', async () => {
  const skills = ['a', 'b', 'c'];
  const messages = fc.array(fc.array(fc.constantFrom(...skills, 'read', 'read'), { minLength: 1, maxLength: 3 }), {
    maxLength: 17,
  });
  const condition = fc.constantFrom(
    { should_trigger: true },
    { should_trigger: true, alternative_skills: ['c'] },
    { should_trigger: false },
    { should_trigger: false, expected_other_skills: ['c'] },
  );
  function detectOutcome(calls, labels) {
    const detector = new TriggerDetector({
      query: '',
      labels,
      targetSkillNames: new Set(skills),
      rules: resolveStoppingRules({}),
    });
    for (const [index, names] of calls.entries()) {
      detector.handleEvent({ type: 'message-start', turn: index + 1, model: 'm' });
      for (const name of names) {
        detector.handleEvent({ type: 'tool-call', toolName: 'Tool', access: 'other', detail: name });
        if (name !== 'read') detector.handleEvent({ type: 'skill-activation', skillName: name });
      }
      detector.handleEvent({ type: 'message-end' });
    }
    return detector.handleEvent({ type: 'end', reason: 'completed', turn: calls.length });
  }
  const property = fc.property(messages, condition, condition, (calls, first, second) => {
    const labels = [
      { skill: 'a', ...first },
      { skill: 'b', ...second },
    ];
    const sharedRun = detectOutcome(calls, labels);
    return labels.every((label) => isHit(sharedRun, label) === isHit(detectOutcome(calls, [label]), label));
  });
  await fc.assert(property, { seed: 1, numRuns: 3000 });
});

test('a label that an alternative satisfies passes without raising the recall of its skill, and is marked if unstable', () => {
  const createRun = (skill) => ({ outcome: skill ? 'hit' : 'miss', skill, other_skills: [] });
  const runs = ['a', undefined, 'a'].map(createRun);
  const results = [
    ['a', 'b'],
    ['b', 'a'],
  ].map(([skill, alternative]) =>
    createQueryResult({ query: 'q', skill, should_trigger: true, alternative_skills: [alternative] }, runs, {
      runsPerQuery: 3,
      triggerThreshold: 0.5,
    }),
  );
  expect(results).toMatchObject([
    { pass: true, unstable: true, satisfied_by: undefined },
    { pass: true, satisfied_by: 'a' },
  ]);
  const { skills, matrix, summary } = computeScores([{ name: 'a' }, { name: 'b' }], results);
  expect([skills.map((skill) => skill.summary.recall), summary.passed]).toEqual([[1, null], 2]);
  expect(matrix).toEqual([{ expected: 'a', taken_by: 'a', queries: 1 }]);
});

test('each replay command reproduces its failure, also when another skill under test triggered', async () => {
  const files = {
    'rows.json': [
      { query: 'ship it', expected_skill: 'deploy' },
      { query: 'plan it', expected_skill: 'planning' },
    ],
  };
  const sandbox = await setUpRows(files, { 'ship it': [callSkill('planning')], 'plan it': [callSkill('planning')] });
  await sandbox.runEval('skills', '--eval-set=rows.json');
  const [directory] = readdirSync(join(sandbox.cwd, 'reports')).filter((name) => !name.startsWith('.'));
  const commands = readFileSync(join(sandbox.cwd, 'reports', directory, 'failures.md'), 'utf8').match(
    /(?<=^skill-trigger ).*/gm,
  );
  expect(commands).toHaveLength(2);
  for (const command of commands) {
    const { stdout } = await sandbox.runProgram('sh', ['-c', `printf '%s\\n' ${command}`]);
    expect((await sandbox.runCli(stdout.split('\n'))).exitCode).toBe(1);
  }
  const runQuery = (flag) => sandbox.runCli(['run-eval', 'skills', '--query=ship it', flag]);
  expect((await runQuery('--forbidden-skill=deploy')).exitCode).toBe(0);
  expect(await runQuery('--expected-skill=depoly')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('no skill is listed as "depoly"'),
  });
});

test('stored turn limits are explicit unless they were the defaults of their release', () => {
  const stamps = [
    { max_turns: 4 },
    { max_turns: 6 },
    { max_turns: 15, negative_max_turns: 4 },
    { max_turns: 4, negative_max_turns: 4 },
  ];
  expect(stamps.map(getExplicitMaxTurns)).toEqual([undefined, 6, undefined, 4]);
});
