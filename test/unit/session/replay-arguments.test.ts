import { expect, test } from 'vitest';
import { buildReplayArguments } from '../../../src/session/replay-arguments.ts';

test('only the options that affect a run are replayed', () => {
  const options = {
    seed: 0,
    with: ['a', 'b'],
    alone: true,
    offline: false,
    skillPath: '-x',
    evalSet: ['q'],
    fresh: true,
  };
  expect(buildReplayArguments(options)).toEqual(['--skill-path=-x', '--with=a', '--with=b', '--alone', '--seed=0']);
});
