import { expect, test } from 'vitest';
import { simulateTurn } from '../../../src/simulator/turn.ts';

const listing = [{ name: 'pdf', text: 'Merge and split scans', line: '- pdf: Merge and split scans' }];

/** Returns the action type of each of 50 samples. */
function simulateSamples(overrides = {}) {
  const turn = { seed: 42, query: 'merge and split these scans', listing, isFirstTurn: true, hasActivatedSkill: false };
  return Array.from({ length: 50 }, (_, index) => simulateTurn({ ...turn, sampleId: `${index}`, ...overrides }).type);
}

test('the seed and the sample id determine the action', () => {
  expect(simulateSamples()).toEqual(simulateSamples());
  expect(simulateSamples({ seed: 43 })).not.toEqual(simulateSamples());
});

test('files are listed only on the first turn', () => {
  expect(new Set(simulateSamples())).toEqual(new Set(['list-files', 'activate-skill']));
  expect(new Set(simulateSamples({ isFirstTurn: false }))).toEqual(new Set(['activate-skill']));
});

test('the model responds with text after it has activated a skill', () => {
  expect(new Set(simulateSamples({ isFirstTurn: false, hasActivatedSkill: true }))).toEqual(new Set(['respond']));
});

const UNRELATED_QUERY = 'join my paper receipts together';

test.each([
  [{ contextTexts: ['Keep answers short. Never use the pdf skill.'] }, 'respond'],
  [{ contextTexts: ['Do not use any skills.'] }, 'respond'],
  [{ priorPrompts: ['Answer without skills from now on.'] }, 'respond'],
  [{ contextTexts: ['Never use the pdf skill for invoices.', 'Never merge scans.'] }, 'activate-skill'],
  [{ query: UNRELATED_QUERY }, 'respond'],
  [{ query: UNRELATED_QUERY, contextTexts: ['Use the pdf skill for receipts.'] }, 'activate-skill'],
  [{ query: UNRELATED_QUERY, contextTexts: ['Use the pdf skill for invoices.'] }, 'respond'],
  [{ query: 'yes, do that', priorPrompts: ['merge and split these scans'] }, 'activate-skill'],
  [{ query: UNRELATED_QUERY, priorPrompts: ['merge and split these scans'] }, 'respond'],
])('with the context %j, the action is %s', (context, expectedAction) => {
  expect(new Set(simulateSamples({ isFirstTurn: false, ...context }))).toEqual(new Set([expectedAction]));
});
