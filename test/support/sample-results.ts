import { readFileSync } from 'node:fs';
import { createQueryResult } from '../../src/runner/evaluate-queries.ts';
import { computeConfusionMatrix } from '../../src/statistics/confusion-matrix.ts';
import { computeSummary, scoreSkills } from '../../src/statistics/scores.ts';

// Synthetic results. Their verdicts, scores and confusion matrices are computed by the functions in `src`.

export const HTML_INJECTION = `</script><!--<script><img src="x.png" onerror="document.title='broken'"> & <b>"bold"</b> <%= 1 %>`;
export const ORIGINAL_DESCRIPTION = 'Helps with documents. Use when the user has a file to work on.';
export const BEST_DESCRIPTION = 'Split, merge and fill PDF forms. Use when the user has a file to work on.';

const USAGE = { cost_usd: 0.02, tokens: { input: 12, cache_write: 300, cache_read: 14_000, output: 80 } };
const USAGE_SUMMARY = { ...USAGE, cost_usd: 1.84, runs: 92, reused: 8, errors: 0, asks: 0, seconds: 73 };
const SAMPLING = { runsPerQuery: 3, triggerThreshold: 0.5 };

export const RUN_METADATA = {
  tool_version: '0.1.0',
  cli_version: '2.1.358',
  model: 'model-a',
  requested_model: 'model-a',
  effort: 'medium',
  date: '2026-03-04T05:06:07.000Z',
  competitors: ['docx'],
  fixture: null,
  simulated: false,
  runs_per_query: 3,
  trigger_threshold: 0.5,
  max_turns: 4,
  full_run: false,
};

const RUN = { ...USAGE, seconds: 2.5, other_skills: [], reply: '', trail: [], turn: 1 };
export const createMiss = (overrides) => ({
  ...RUN,
  outcome: 'miss',
  miss: 'answered',
  reason: 'answered without a tool',
  reply: 'Here is how.',
  ...overrides,
});
export const createErrorRun = () => ({ ...RUN, outcome: 'error', reason: 'the stream ended early' });

export function createHit(skill = 'pdf', turn = 1) {
  const earlierCalls = Array.from({ length: turn - 1 }, (_, index) => ({
    turn: index + 1,
    tool: 'Bash',
    detail: 'ls -la',
  }));
  const trail = [...earlierCalls, { turn, tool: 'Skill', detail: skill }];
  return { ...RUN, outcome: 'hit', skill, reason: `triggered at turn ${turn}`, turn, trail };
}

export const createRow = (query, should_trigger, runs, skill = 'pdf') =>
  createQueryResult({ skill, query, should_trigger }, runs, SAMPLING);

/** The queries with an even index should trigger. `shouldPass(index)` determines the result of each. */
export function createRows(prefix, size, shouldPass) {
  return Array.from({ length: size }, (_, index) => {
    const shouldTrigger = index % 2 === 0;
    const runs =
      shouldPass(index) === shouldTrigger
        ? [createHit(), createMiss(), createHit('pdf', 1 + (index % 3))]
        : [createMiss(), createMiss()];
    return createRow(`${prefix} ${index}: split scans.pdf into one file for each invoice`, shouldTrigger, runs);
  });
}

export function createEvalResult(results, { names = ['pdf'], model = 'model-a', ...overrides } = {}) {
  return {
    format: 'skill-trigger/eval',
    version: 1,
    skill_name: names.join(', '),
    description: names.length === 1 ? ORIGINAL_DESCRIPTION : '',
    results,
    summary: computeSummary(results),
    skills: scoreSkills(
      names.map((name) => ({ name, description: ORIGINAL_DESCRIPTION })),
      results,
    ),
    matrix: computeConfusionMatrix(results),
    stamp: { ...RUN_METADATA, model, requested_model: model },
    spend: USAGE_SUMMARY,
    notes: [],
    ...overrides,
  };
}

/** Each skill but `idle` has two queries. For every fifth skill, one of them triggers the next skill instead. */
export function createCollectionResult(size, overrides) {
  const names = Array.from({ length: size }, (_, index) => `skill-${index}`);
  const results = names.flatMap((expectedSkill, index) =>
    [expectedSkill, index % 5 === 0 ? names[(index + 1) % size] : expectedSkill].flatMap(
      (predictedSkill, taskIndex) => {
        const runs = [createHit(predictedSkill), createHit(predictedSkill)];
        return names.map((name) =>
          createRow(`Task ${taskIndex} of ${expectedSkill}`, name === expectedSkill, runs, name),
        );
      },
    ),
  );
  return createEvalResult(results, { names: [...names, 'idle'], ...overrides });
}

export const createComparison = (...models) => ({ format: 'skill-trigger/comparison', version: 1, models });
export const createScoredResults = (results) => ({ results, summary: computeSummary(results) });

function createSetFields(set, results) {
  const { passed, failed, total } = computeSummary(results);
  return { [`${set}_passed`]: passed, [`${set}_failed`]: failed, [`${set}_total`]: total, [`${set}_results`]: results };
}

/** In each set, iteration 1 fails queries 0 to 3, and each later iteration fixes one of them, except query 0. */
export function createLoopResult({ iterations = 3, train = 12, test = 8, ...overrides } = {}) {
  const createPassPredicate = (iteration) => (index) => index >= Math.max(1, 5 - iteration);
  const history = Array.from({ length: iterations }, (_, index) => ({
    iteration: index + 1,
    description: index === 0 ? ORIGINAL_DESCRIPTION : BEST_DESCRIPTION,
    measured: true,
    candidates:
      index === 0
        ? []
        : [
            { description: BEST_DESCRIPTION, fate: 'kept', reason: 'passes more held-out queries', results: [] },
            {
              description: 'Does everything.',
              fate: 'rejected',
              reason: 'promises OCR, which the skill lacks',
              results: [],
            },
          ],
    ...createSetFields('train', createRows('Training', train, createPassPredicate(index + 1))),
    ...createSetFields('test', createRows('Held out', test, createPassPredicate(index + 1))),
  }));
  const createConfirmation = (iteration) =>
    createScoredResults(
      test > 0
        ? createRows('Held out', test, createPassPredicate(iteration))
        : createRows('Training', train, createPassPredicate(iteration)),
    );
  const best = iterations > 1 ? BEST_DESCRIPTION : ORIGINAL_DESCRIPTION;
  return {
    format: 'skill-trigger/loop',
    version: 1,
    skill_name: 'pdf',
    exit_reason: 'max_iterations',
    original_description: ORIGINAL_DESCRIPTION,
    best_description: best,
    best_score: null,
    best_train_score: null,
    best_test_score: null,
    final_description: best,
    best_iteration: Math.max(1, iterations),
    iterations_run: iterations,
    max_iterations: Math.max(5, iterations),
    holdout: test / (test + train),
    seed: 42,
    train_size: train,
    test_size: test,
    history,
    confirmation: { original: createConfirmation(1), best: createConfirmation(iterations) },
    prompts: [{ role: 'rewriter', hash: '0123456789abcdef' }],
    rewrite_model: 'model-b',
    stamp: RUN_METADATA,
    spend: { ...USAGE_SUMMARY, asks: 4 },
    notes: [],
    ...overrides,
  };
}

export const createRunningLoop = (iterations, overrides) =>
  createLoopResult({ iterations, exit_reason: 'running', confirmation: undefined, ...overrides });

export function createCheckResult(overrides) {
  const finding = { skill: 'pdf', should_trigger: true };
  return {
    format: 'skill-trigger/check',
    version: 1,
    mode: 'check',
    status: 'failed',
    problems: ['1 query regressed.'],
    baseline: 'evals/baseline.json',
    simulated: false,
    models: [
      {
        model: 'model-a',
        changes: [
          {
            skill: 'pdf',
            kind: 'changed',
            keys: ['description'],
            before: BEST_DESCRIPTION,
            after: ORIGINAL_DESCRIPTION,
          },
        ],
        findings: [
          { ...finding, kind: 'new', query: 'rotate page 3', reason: 'It passes.' },
          {
            ...finding,
            kind: 'regression',
            query: 'fill in this tax form',
            reason: 'The old listing passed 5 of 5 runs, the new 1.',
            taken_by: 'docx',
            pairs: { old: [true, true, true, true, true], new: [false, true, false, false, false] },
          },
        ],
        evaluation: createEvalResult(createRows('Query', 6, (index) => index > 0)),
      },
    ],
    places: { pdf: { file: 'skills/pdf/SKILL.md', line: 3 } },
    limits: { min_recall: 0.8 },
    spend: USAGE_SUMMARY,
    notes: [],
    ...overrides,
  };
}

const toCreatorRows = (results) =>
  results.map(({ query, should_trigger, trigger_rate, triggers, runs, pass }) => ({
    query,
    should_trigger,
    trigger_rate,
    triggers,
    runs,
    pass,
  }));

/** The output of skill-creator's `run_eval.py`. */
export function createCreatorEval() {
  const results = toCreatorRows(createRows('Query', 6, (index) => index > 0));
  return { skill_name: 'pdf', description: ORIGINAL_DESCRIPTION, results, summary: { total: 6, passed: 5, failed: 1 } };
}

/** The output of skill-creator's `run_loop.py`, which reports `all_passed` although a held-out query fails. */
export function createCreatorLoop() {
  const history = [ORIGINAL_DESCRIPTION, BEST_DESCRIPTION].map((description, index) => ({
    iteration: index + 1,
    description,
    ...createSetFields('train', toCreatorRows(createRows('Training', 6, (queryIndex) => index > 0 || queryIndex > 1))),
    ...createSetFields('test', toCreatorRows(createRows('Held out', 4, (queryIndex) => queryIndex > 2 - 2 * index))),
  }));
  return {
    exit_reason: 'all_passed (iteration 2)',
    original_description: ORIGINAL_DESCRIPTION,
    best_description: BEST_DESCRIPTION,
    best_score: '3/4',
    best_train_score: '6/6',
    best_test_score: '3/4',
    final_description: BEST_DESCRIPTION,
    iterations_run: 2,
    holdout: 0.4,
    train_size: 6,
    test_size: 4,
    history,
  };
}

const ENUM_KEYS = ['format', 'outcome', 'miss', 'fate', 'kind', 'mode', 'status', 'exit_reason'];

/** Returns a copy of `result` with `text` appended to every string that is not an enum value. */
export function appendToStrings(result, text) {
  const appendText = (key, value) =>
    typeof value === 'string' && !ENUM_KEYS.includes(key) ? `${value} ${text}` : value;
  return JSON.parse(JSON.stringify({ ...result, notes: ['A note.'] }), appendText);
}

/** The results in `test/fixtures/v1/results` that `report` can render. Version 0.1.0 wrote them. */
export const SAVED_RESULT_NAMES = [
  'eval',
  'comparison',
  'shard-1',
  'loop',
  'check-findings',
  'check-update',
  'pack',
  'forge',
];

export function readSavedResult(name) {
  return JSON.parse(readFileSync(new URL(`../fixtures/v1/results/${name}.json`, import.meta.url), 'utf8'));
}
