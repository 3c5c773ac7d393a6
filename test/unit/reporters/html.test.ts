import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isGeneratedOutput } from '../../../src/formats/output-mark.ts';
import { renderHtml } from '../../../src/reporters/html/render-html.ts';
import { computeWordDiff } from '../../../src/reporters/html/word-diff.ts';
import {
  BEST_DESCRIPTION,
  createCheckResult,
  createCollectionResult,
  createComparison,
  createCreatorEval,
  createCreatorLoop,
  createErrorRun,
  createEvalResult,
  createHit,
  createLoopResult,
  createMiss,
  createRow,
  createRows,
  createRunningLoop,
  createScoredResults,
  ORIGINAL_DESCRIPTION,
  RUN_METADATA,
} from '../../support/sample-results.ts';

const extractText = (html) =>
  html
    .replace(/<script.*?<\/script>|<[^>]*>/gs, ' ')
    .replace(/\s+/g, ' ')
    .trim();

/** Returns the text of the page header as `top`, and the text of each section by its id. */
function renderSections(result) {
  const html = renderHtml(result);
  const sections = [...html.matchAll(/<section id="([^"]+)".*?<\/section>/gs)].map(([sectionHtml, id]) => [
    id,
    extractText(sectionHtml),
  ]);
  return { top: extractText(html.match(/<main.*?(<nav|<\/header>)/s)[0]), ...Object.fromEntries(sections) };
}

test('a report has the output marker, and its Content Security Policy allows no network access', () => {
  const html = renderHtml(createLoopResult());
  expect(isGeneratedOutput(Buffer.from(html))).toBe(true);
  expect(html).toContain('content="default-src &#39;none&#39;;');
  expect(html).not.toMatch(/https?:|frame-src|unsafe-/);
});

test('only the page of a simulated result starts with the simulation notice', () => {
  const stamp = { ...RUN_METADATA, simulated: true };
  const results = [
    createLoopResult({ stamp }),
    createCollectionResult(2, { stamp }),
    createComparison(createCollectionResult(2), createCollectionResult(2, { stamp })),
    createCheckResult({ simulated: true }),
  ];
  for (const result of results) expect(renderSections(result).top).toMatch(/^Simulated: /);
  expect(Object.values(renderSections(createLoopResult())).join()).not.toMatch(/simulated/i);
});

describe('an evaluation', () => {
  const result = createEvalResult(
    [
      createRow('passes', true, [createHit(), createMiss(), createHit('pdf', 3)]),
      createRow('crashes', true, [createErrorRun()]),
      createRow('is a false positive', false, [createHit(), createHit()]),
      createRow('is missed', true, [createMiss(), createMiss({ miss: 'missing-files' })]),
    ],
    { stopped: 'The cost limit was reached.' },
  );

  test('shows scores with intervals, then failures first with their reasons', () => {
    const page = renderSections(result);
    expect(Object.keys(page)).toEqual(['top', 'scores', 'queries', 'description', 'outcomes', 'run-details', 'terms']);
    expect(page.top).toContain('1 of 4 queries passed; 1 without a verdict The measurement is incomplete');
    expect(page.top).toContain('The cost limit was reached.');
    expect(page.scores).toContain('Precision 95% interval 50% 9–91%');
    expect(page.queries).toContain(
      [
        'is missed should trigger answered without a tool 0/2',
        'is a false positive should not trigger triggered at turn 1 0/2',
        'crashes should trigger the stream ended early 0/0',
        'passes should trigger 2/3',
      ].join(' '),
    );
  });

  test('counts hits by turn and misses by cause, and an error as neither', () => {
    expect(renderSections(result).outcomes).toMatch(
      /Turn 1 3 runs Turn 3 1 run .* Answered without the skill 2 runs Looked for missing files 1 run$/,
    );
  });

  test('shows no score when its denominator is zero', () => {
    expect(renderSections(createEvalResult([createRow('q', false, [createMiss(), createMiss()])])).scores).toContain(
      'Recall 95% interval n/a no data',
    );
  });
});

describe('a skill collection', () => {
  test('counts each query and run once, however many skills label it', () => {
    const page = renderSections(createCollectionResult(3));
    expect(page.top).toContain('5 of 6 queries passed');
    expect(page.queries).toContain('Task 1 of skill-0 should trigger skill-0 skill-1 triggered instead 0/2');
    expect(page.outcomes).toMatch(/Turn 1 12 runs .* Another skill triggered 2 runs$/);
  });

  test('scores each skill, and names those with no queries', () => {
    expect(renderSections(createCollectionResult(3)).skills).toMatch(
      /skill-0 100% 21–100% 50% 9–91% 1 skill-1 67% 21–94% 100% 34–100% 1 skill-2 .* 1 skill with no queries idle$/,
    );
  });

  test('identifies a shard, and does not report its skills as having no queries', () => {
    const page = renderSections(createCollectionResult(3, { shard: { index: 2, count: 4, of: 'abc' } }));
    expect(page.top).toContain('shard 2 of 4');
    expect(page.skills).not.toContain('idle');
  });

  test('shows a confusion matrix for few skills, and only the misclassifications for many', () => {
    expect(renderSections(createCollectionResult(3)).matrix).toMatch(
      /no skill skill-0 1 1 skill-1 2 skill-2 2 .* Failed skill-0 skill-1 1$/,
    );
    expect(renderSections(createCollectionResult(30)).matrix).toMatch(
      /failures. Expected Triggered Failed( skill-\d+ skill-\d+ 1){6}$/,
    );
  });

  test('a negative query of one skill is not misclassified when it triggers another skill', () => {
    const runs = [createHit('docx'), createHit('docx')];
    const result = createEvalResult(
      [createRow('a letter', false, runs, 'pdf'), createRow('a poem', false, runs, 'docx')],
      {
        names: ['pdf', 'docx'],
      },
    );
    const page = renderSections(result);
    expect(page.matrix).toMatch(/no skill 1 of 2 .* Failed no skill docx 1$/);
    expect(page.queries).toContain(
      'a poem should not trigger docx docx triggered at turn 1 0/2 a letter should not trigger pdf docx triggered 2/2',
    );
  });
});

test('a comparison has one column for each model', () => {
  const evaluateModel = (model, failingIndex) =>
    createEvalResult(
      createRows('Query', 4, (index) => index !== failingIndex),
      { model },
    );
  const page = renderSections(createComparison(evaluateModel('model-a'), evaluateModel('model-b', 2)));
  expect(page.top).toContain('model-a: 4 of 4 queries passed. model-b: 3 of 4 queries passed.');
  expect(page.scores).toContain('Recall 95% interval model-a 100% 34–100% model-b 50% 9–91%');
  expect(page.queries).toMatch(/Models differ 1 .* Query 2: [^/]* 2\/3 0\/2 Query 0/);
});

describe('a loop', () => {
  const createBeforeAndAfter = (before, after) => {
    const [original, best] = [before, after].map((passCount) =>
      createScoredResults(createRows('Held out', 8, (index) => index < passCount)),
    );
    return { original, best };
  };

  test('shows the best description first, followed by the measurements', () => {
    const page = renderSections(createLoopResult());
    expect(Object.keys(page).join()).toBe('top,description,scores,chart,queries,candidates,outcomes,run-details,terms');
    expect(page.description).toContain(BEST_DESCRIPTION);
    expect(page.scores).toContain('were used to select the description');
    expect(page.queries).toMatch(/Held-out passed 4 \/8 5 \/8 6 \/8 4 \/8 6 \/8 .* Training passed 8 \/12 9 \/12 10/);
    expect(page.candidates).toContain('rejected promises OCR, which the skill lacks');
  });

  test('computes its headline from the confirmation runs, even when they are worse', () => {
    const page = renderSections(createLoopResult({ confirmation: createBeforeAndAfter(6, 2) }));
    expect(page.top).toContain('2 of 8 held-out queries passed, down from 6');
    expect(page.top).toContain('scored lower than the original');
    expect(page.scores).toContain('Recall 95% interval 75% → 25% Before 30–95% After 5–70%');
  });

  test('claims no change where a query has no verdict', () => {
    const confirmation = {
      original: createScoredResults([createRow('q', true, [createHit(), createHit()])]),
      best: createScoredResults([createRow('q', true, [createErrorRun()])]),
    };
    expect(renderSections(createLoopResult({ confirmation })).top).toMatch(
      /0 of 1 held-out query passed; 1 without a verdict(?!.*worse)/,
    );
  });

  test('without a held-out set, labels its score as a biased training score', () => {
    const page = renderSections(createLoopResult({ test: 0 }));
    expect(page.top).toContain('10 of 12 training queries passed');
    expect(page.scores).toContain('biased upward');
    expect(page.scores + page.chart + page.queries).not.toMatch(/held-out/i);
  });

  test('shows the final set separately', () => {
    const page = renderSections(createLoopResult({ final_set: createBeforeAndAfter(2, 8) }));
    expect(page.top).toContain('8 of 8 final-set queries passed, up from 2');
    expect(page.final).toContain('Recall 95% interval 25% → 100%');
    expect(page.queries).toContain('Final set passed 2 /8 8 /8');
  });

  test('shows no before and after when the original is the best description', () => {
    const page = renderSections(createLoopResult({ iterations: 1 }));
    expect(page.top).toContain('The original description is unchanged.');
    expect(page.description + page.scores).not.toMatch(/Changes|→/);
  });

  test('does not show an iteration without a selected candidate as a measurement', () => {
    const result = createLoopResult({ best_iteration: 2 });
    result.history[2].measured = false;
    const page = renderSections(result);
    expect(page.queries).toContain('Query, by iteration 1 2 Before After');
    expect(page.chart).toMatch(/3 no gain 4\/8 5\/8 8\/12 9\/12$/);
  });

  test('has no score before the confirmation runs', () => {
    expect(Object.keys(renderSections(createRunningLoop(0)))).toEqual(['top', 'description', 'run-details']);
    expect(renderSections(createRunningLoop(2)).scores).toBeUndefined();
    const stopped = createRunningLoop(2, { exit_reason: 'stopped', stopped: 'The cost limit was reached.' });
    expect(renderSections(stopped).top).toMatch(/No confirmed score .* The cost limit was reached/);
    expect(renderHtml(stopped)).not.toMatch(/<main[^>]*data-live/);
  });
});

describe('a check', () => {
  test('shows status, changes and findings, the worst first, before the evaluation', () => {
    const page = renderSections(createCheckResult());
    expect(Object.keys(page).slice(0, 6)).toEqual([
      'top',
      'next-steps',
      'changes-0',
      'new-confusions-0',
      'findings-0',
      'scores',
    ]);
    expect(page.top).toContain('The check failed 1 query regressed.');
    expect(page['changes-0']).toContain('skills/pdf/SKILL.md:3 Split, merge and fill PDF forms Helps with documents');
    expect(page['findings-0']).toMatch(
      /Regression: 1 .* docx triggered instead .* 5 of 5 passed .* 1 of 5 passed New: 1/,
    );
  });

  test('when frozen, has no scores or cost', () => {
    const models = [
      { model: 'model-a', changes: [{ skill: 'pdf', kind: 'added', keys: [], after: BEST_DESCRIPTION }], findings: [] },
    ];
    const page = renderSections(createCheckResult({ mode: 'frozen', models, spend: undefined }));
    expect(Object.keys(page)).toEqual(['top', 'next-steps', 'changes-0', 'run-details']);
    expect(page['run-details']).not.toContain('$');
  });
});

describe("skill-creator's results", () => {
  test('an evaluation has scores, and no usage, metadata or run outcomes', () => {
    const page = renderSections({ format: 'skill-creator/eval', ...createCreatorEval() });
    expect(Object.keys(page)).toEqual(['top', 'scores', 'queries', 'description', 'terms']);
    expect(page.scores).toContain('Recall 95% interval 67% 21–94%');
  });

  test('a loop reports the selection bias of its score, and that all_passed covers only the training queries', () => {
    const page = renderSections({ format: 'skill-creator/loop', ...createCreatorLoop() });
    expect(page.top).toMatch(
      /3 of 4 held-out queries passed .* selected the best description.* the training queries only/,
    );
    expect(Object.keys(page)).toEqual(['top', 'description', 'scores', 'chart', 'queries', 'descriptions', 'terms']);
  });
});

describe('the word diff', () => {
  test('marks whole words, and leaves unchanged text unmarked', () => {
    expect(renderHtml(createLoopResult())).toContain(
      `<del>Helps with documents</del> <ins>Split, merge and fill PDF forms</ins>${ORIGINAL_DESCRIPTION.slice(20)}</p>`,
    );
  });

  test('does not split a replacement at a word that matches by coincidence', () => {
    expect(computeWordDiff('Read and write the files', 'Split and merge the pages')).toEqual([
      { before: 'Read and write the files', after: 'Split and merge the pages' },
    ]);
  });

  test('preserves both texts, except for white space', async () => {
    const word = fc.oneof(
      fc.constantFrom('use', 'when', 'the', ',', ' ', ' ', '\n', '表'),
      fc.string({ unit: 'grapheme' }),
    );
    const text = fc.array(word, { maxLength: 40, size: 'max' }).map((words) => words.join(''));
    const removeWhitespace = (words) => words.replace(/\s/g, '');
    await fc.assert(
      fc.property(text, text, (before, after) => {
        const rebuildText = (key) =>
          removeWhitespace(
            computeWordDiff(before, after).reduce(
              (joined, segment) => joined + (segment.unchanged ?? segment[key]),
              '',
            ),
          );
        expect([rebuildText('before'), rebuildText('after')]).toEqual([
          removeWhitespace(before),
          removeWhitespace(after),
        ]);
      }),
      { seed: 1 },
    );
  });
});
