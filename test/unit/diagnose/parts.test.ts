import { expect, test } from 'vitest';
import { describeConfiguration, listParts, selectParts } from '../../../src/features/diagnose/parts.ts';

const createHook = (command) => ({ event: 'UserPromptSubmit', command, file: '/c/settings.json' });
const SPEC = {
  competitorSkills: ['a', 'b', 'c'].map((listedName) => ({ listedName, isPersonal: true })),
  installed: {
    parts: [
      { kind: 'instructions', file: '/c/CLAUDE.md' },
      { kind: 'agent', file: '/c/agents/x.md' },
    ],
  },
  hooks: [createHook('one'), createHook('two')],
  hookText: 'Text',
};
const PARTS = selectParts(listParts(SPEC, {}, { hookText: '/c/hook.txt' }), SPEC, { query: 'q' });

test('each part removes only itself, and all together leave nothing', () => {
  const countItems = ({ competitorSkills, installed, hooks, hookText }) =>
    competitorSkills.length + installed.parts.length + hooks.length + Number(!!hookText);
  expect(PARTS.map((part) => [part.kind, countItems(part.remove(SPEC))])).toEqual(
    [...Array(3).fill('competitor'), 'instructions', 'competitor', ...Array(3).fill('hook')].map((kind) => [kind, 7]),
  );
  expect(countItems(PARTS.reduce((spec, part) => part.remove(spec), SPEC))).toBe(0);
});

test('a step is labeled by the removed parts or the remaining ones', () => {
  const removedLists = [[], PARTS.slice(0, 2), PARTS.slice(5), PARTS.slice(3), PARTS];
  expect(removedLists.map((removedParts) => describeConfiguration(PARTS, removedParts))).toEqual([
    'Your configuration',
    'Without a, b',
    'Without 3 hooks',
    'With only 3 personal skills',
    'The skill alone',
  ]);
});
