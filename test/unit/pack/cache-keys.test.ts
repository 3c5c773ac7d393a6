import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { runSuite } from '../../../src/features/pack/run-suite.ts';
import { createQualityCaseEngine } from '../../../src/hosts/claude-code/quality-cases/index.ts';
import { readSuite } from '../../support/release.ts';
import { ROOT, readFiles } from '../../support/sandbox.ts';
import { setUpSandbox } from '../../support/setup.ts';

const FIXTURE_DIRECTORY = join(ROOT, 'test/fixtures/v1');

test('a quality run has the cache key that version 0.1.0 wrote', async () => {
  const hashes = JSON.parse(readFileSync(join(FIXTURE_DIRECTORY, 'hashes.json'), 'utf8'));
  const [{ input, expected: namespace }] = hashes.qualityCaseCacheFile.cases;
  const [, endpointIdentity, [hostVersion, model]] = input;
  const engine = createQualityCaseEngine({ connection: { env: {}, settings: {} }, endpointIdentity }, {});
  const sandbox = await setUpSandbox(readFiles(join(FIXTURE_DIRECTORY, 'project')));
  const suite = await readSuite(sandbox, engine, 'skills/pdf');

  const executeJob = vi.fn();
  await runSuite({ executor: { executeJob }, budget: {} }, engine, suite, {}, { hostVersion, model });
  expect(executeJob.mock.calls[0][0].cacheKey).toEqual({ namespace, key: hashes.qualityCaseKey.cases[0].expected });
});
