import { expect, test } from 'vitest';
import { isCorrection, isSelfContained } from '../../../src/session/transcript-tasks.ts';

test.each([
  ['No tests run on CI since Monday, find out why', true, false],
  ['Stopwatch laps drift by a second an hour', true, false],
  ['Write a parser that reads our old invoices and stores them in Postgres', true, false],
  ['Fasse die drei Berichte in einer Datei zusammen', true, false],
  ['yes, go ahead with the plan', false, false],
  ['do the same for the invoices table', false, false],
  ['now make it faster', false, false],
  ['go with option B for the cache', false, false],
  ['no, use pnpm in this repository', false, true],
  ["that's not the branch that we release from", false, true],
  ['you forgot the changelog entry', false, true],
])('after a response, %j is self-contained: %s, is a correction: %s', (prompt, ...expected) => {
  const turn = { prompt, hasPriorResponse: true };
  expect([isSelfContained(turn), isCorrection(turn)]).toEqual(expected);
});
