import { statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runEval, UserError } from '../../../src/index.ts';
import { setUpEvalSandbox } from '../../support/eval-sandbox.ts';

vi.mock('node:fs', { spy: true });

/** Expects the same message from the command and from the API, and no request. */
async function expectUserError(sandbox, message, env = {}) {
  const output = await sandbox.runEval({}, { env });
  expect(output).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(message) });
  const options = { skillPath: 'skills/pdf', evalSet: 'queries.json' };
  const error = await sandbox.runInProcess(() => runEval(options), { env }).catch((reason) => reason);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toContain(message);
  expect(sandbox.model.requests).toEqual([]);
}

test('a missing TMPDIR is named', async () => {
  const sandbox = await setUpEvalSandbox(['merge these']);
  const TMPDIR = join(sandbox.tmp, 'missing');
  await expectUserError(sandbox, `${TMPDIR}: the temporary directory cannot be used (ENOENT). Set TMPDIR`, { TMPDIR });
});

test('a full TMPDIR is refused before a host process starts', async () => {
  const sandbox = await setUpEvalSandbox(['merge these']);
  onTestFinished(() => vi.mocked(statfsSync).mockReset());
  vi.mocked(statfsSync).mockReturnValue({ blocks: 1000, bavail: 2, bsize: 4096 });
  await expectUserError(sandbox, `${sandbox.tmp}: the temporary directory is full (ENOSPC). Set TMPDIR`);
});

test.each([
  ['open', 'the temporary directory is full (ENOSPC). Set TMPDIR'],
  ['write', 'A disk is full (ENOSPC). Each command copies the project to the temporary directory'],
])('a TMPDIR that becomes full during %s is named', async (syscall, message) => {
  const sandbox = await setUpEvalSandbox(['merge these']);
  const original = await vi.importActual('node:fs');
  onTestFinished(() => vi.mocked(writeFileSync).mockReset());
  vi.mocked(writeFileSync).mockImplementation((path, ...args) => {
    if (!String(path).startsWith(sandbox.tmp)) return original.writeFileSync(path, ...args);
    throw Object.assign(new Error('no space left on device'), {
      code: 'ENOSPC',
      syscall,
      ...(syscall === 'open' && { path }),
    });
  });
  await expectUserError(sandbox, message);
});
