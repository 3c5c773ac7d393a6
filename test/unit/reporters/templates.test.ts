import { basename, join } from 'node:path';
import { expect, test } from 'vitest';
import { readTrends } from '../../../src/features/report/index.ts';
import { buildTrendsPage } from '../../../src/reporters/html/pages/trends.ts';
import { buildPage } from '../../../src/reporters/html/render-html.ts';
import { renderPage } from '../../../src/reporters/html/render-page.ts';
import { readResult } from '../../../src/results/read-result.ts';
import { createDiagnosis } from '../../support/sample-diagnosis.ts';
import {
  createCheckResult,
  createCollectionResult,
  createComparison,
  createCreatorEval,
  createCreatorLoop,
  createLoopResult,
  createRows,
  createRunningLoop,
  readSavedResult,
  SAVED_RESULT_NAMES,
} from '../../support/sample-results.ts';
import { ROOT, readFiles } from '../../support/sandbox.ts';
import { getFixturePath } from '../../support/v1-fixtures.ts';

/** `toJSON` is probed by `JSON.stringify`, and a section's `subtitle` is optional. */
const OPTIONAL_PROPERTIES = ['toJSON', 'subtitle'];

/** Wraps `value` recursively, so that reading a property that does not exist throws. */
function createStrictProxy(value, path = 'page') {
  if (typeof value !== 'object' || value === null) return value;
  return new Proxy(value, {
    get(target, key) {
      if (typeof key === 'string' && !(key in target) && !OPTIONAL_PROPERTIES.includes(key))
        throw new Error(`A template read ${path}.${key}, which does not exist.`);
      return createStrictProxy(target[key], `${path}.${String(key)}`);
    },
  });
}

function createLongLoop() {
  const result = createLoopResult({ iterations: 14, notes: ['A note.'] });
  result.history[1].candidates[1].results = createRows('Training', 12, () => false);
  result.history[2].measured = false;
  return result;
}

function createLoopWithRule() {
  const lines = [{ skill: 'pdf', text: 'Use the pdf skill for scans.' }];
  const candidates = [{ lines, reason: 'it is empty' }];
  return {
    ...createLoopResult(),
    routing_rule: { status: 'accepted', reason: 'it passes', file: null, lines, candidates },
  };
}

const RESULTS = {
  ...Object.fromEntries(SAVED_RESULT_NAMES.map((name) => [`the saved ${name} result`, readSavedResult(name)])),
  'a large collection': createCollectionResult(30),
  'a comparison of collections': createComparison(createCollectionResult(2), createCollectionResult(3)),
  'a loop': createLoopResult(),
  'a long loop': createLongLoop(),
  'a loop with a routing rule': createLoopWithRule(),
  'a running loop': createRunningLoop(2),
  'a diagnosis': createDiagnosis(),
  'a variant comparison': readResult(join(import.meta.dirname, '../../fixtures/variant-comparison-v1.json')),
  'a check': createCheckResult(),
  "skill-creator's evaluation": { format: 'skill-creator/eval', ...createCreatorEval() },
  "skill-creator's loop": { format: 'skill-creator/loop', ...createCreatorLoop() },
};

const PAGES = {
  ...Object.fromEntries(Object.entries(RESULTS).map(([name, result]) => [name, buildPage(result)])),
  trends: buildTrendsPage(
    await readTrends({ results: [getFixturePath('results/eval.json'), getFixturePath('results/check-findings.json')] }),
  ),
};

test.for(Object.keys(PAGES))('for %s, the templates read only properties that exist', (name) => {
  const html = renderPage(createStrictProxy(PAGES[name]));
  expect(html.replace(/<script.*?<\/script>/gs, '')).not.toMatch(/undefined|NaN|\[object/);
});

test('PAGES covers every section template', () => {
  const directory = join(ROOT, 'templates/html');
  const sectionTemplates = Object.entries(readFiles(directory))
    .filter(([, source]) => source.includes('it.view'))
    .map(([file]) => basename(file, '.eta'));
  const sections = Object.values(PAGES).flatMap((page) => page.sections.filter(Boolean));
  expect(new Set(sections.map(({ template }) => template))).toEqual(new Set(sectionTemplates));
});
