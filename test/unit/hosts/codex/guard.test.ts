import { expect, test } from 'vitest';
import { countApprovals } from '../../../../src/hosts/codex/event-translator.ts';
import { isAllowedCommand, isAllowedPatch } from '../../../../src/hosts/codex/guard.ts';

const WORKSPACE = import.meta.dirname;

test.each([
  [{ command: "/bin/bash -lc 'ls -a | head'" }, true],
  [{ command: '/bin/zsh -c ls' }, true],
  [{ command: "/bin/bash -lc 'cat ../a.txt'" }, false],
  [{ command: '/usr/bin/python3 -c ls' }, false],
  [{ command: './bash -c ls' }, false],
  [{ command: `${WORKSPACE}/bash -c ls` }, false],
  [{ command: '/bin/bash -c ls', cwd: '/' }, false],
  [{ command: '/bin/bash -c ls', kind: 'writeStdin' }, false],
  [{ command: '/bin/bash -c ls', additionalPermissions: {} }, false],
  [{ command: null }, false],
])('the approval of %j is %s', (approval, expected) => {
  expect(isAllowedCommand({ cwd: WORKSPACE, ...approval }, WORKSPACE)).toBe(expected);
});

test('a patch cannot move a file out of the workspace', () => {
  const isAllowedMove = (move_path) => isAllowedPatch([{ path: 'a.txt', kind: { move_path } }], WORKSPACE);
  expect([null, 'b.txt', '../b.txt', '.git/config'].map(isAllowedMove)).toEqual([true, true, false, false]);
});

test.each([
  ['text(1 + 1)', 0],
  ['await tools.exec_command({ cmd: "grep for exec_command" }); await tools.apply_patch("")', 2],
  ['files.map((cmd) => tools.exec_command({ cmd }))', Infinity],
])('the script %s requests at most %d approvals', (input, expectedCount) => {
  expect(countApprovals({ name: 'exec', input })).toBe(expectedCount);
});
