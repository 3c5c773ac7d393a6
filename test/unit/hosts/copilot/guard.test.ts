import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { authorizeToolCall } from '../../../../src/hosts/copilot/guard.ts';
import { createSandbox } from '../../../support/sandbox.ts';

const createPatch = (...lines) => ['*** Begin Patch', ...lines, '*** End Patch'].join('\n');

function createDecider(allowsEdits) {
  const { cwd, tmp, remove } = createSandbox();
  onTestFinished(remove);
  const options = { workspaceDirectory: cwd, outputDirectory: tmp, allowsEdits };
  return {
    tmp,
    getDecision: (toolName, toolArgs) => authorizeToolCall({ toolName, toolArgs }, options).permissionDecision,
  };
}

test('only reads of the workspace and of saved tool results are left to the CLI', () => {
  const { tmp, getDecision } = createDecider(false);
  expect(getDecision('view', { path: join(tmp, 'output.txt') })).toBeUndefined();
  expect(getDecision('rg', { pattern: 'x', paths: ['a', 'b'] })).toBeUndefined();
  expect(getDecision('glob', { pattern: '**/*.ts' })).toBeUndefined();
  const deniedCalls = [
    ['view', { path: '../home/a' }],
    ['view', undefined],
    ['rg', { pattern: 'x', paths: '..' }],
    ['glob', { pattern: '../*' }],
    ['bash', { command: 'ls', detach: true }],
    ['bash', { command: 'ls', mode: 'async' }],
    ['create', { path: 'a.txt' }],
    ['web_fetch', { url: 'https://example.com' }],
    ['constructor', {}],
  ];
  for (const [toolName, toolArgs] of deniedCalls) expect.soft(getDecision(toolName, toolArgs), toolName).toBe('deny');
});

test('a full run allows a patch only if each of its files is writable', () => {
  const { getDecision } = createDecider(true);
  expect(getDecision('apply_patch', createPatch('*** Add File: a.txt', '+text'))).toBe('allow');
  expect(getDecision('apply_patch', createPatch('*** Update File: a.txt', '*** Move to: ../a.txt'))).toBe('deny');
  expect(getDecision('apply_patch', createPatch('*** Add File: a.txt', '*** Delete File: .git/config'))).toBe('deny');
  expect(getDecision('apply_patch', createPatch())).toBe('deny');
  expect(getDecision('edit', { path: '~/a.txt' })).toBe('deny');
});
