import { vi } from 'vitest';
import { createEmptyCaseRun } from '../../src/formats/empty-case-run.ts';
import { createQualityCaseEngine } from '../../src/hosts/claude-code/quality-cases/index.ts';
import { createUsage } from '../../src/statistics/usage.ts';
import { createListing, FAKE_HOST_VERSION, overrideFakeHost } from './fake-host.ts';

/** Simulated. */
const CASE_COST_USD = 0.01;

async function captureListing({ skills }) {
  const entries = createListing(skills.map(({ skill }) => skill));
  const model = 'claude-opus-fake';
  return { hostVersion: FAKE_HOST_VERSION, model, entries, builtinEntries: [], builtinCommands: [], budget: null };
}

/**
 * Gives `FakeHost` a `qualityCases` service that starts no process. Discovery, permissions and cache keys are those of
 * Claude Code. `gradeRun(qualityCase, suite)` returns the fields in which a run differs from one that passed. Returns
 * the spies `runCase` and `validateSuite`.
 */
export function installFakeQualityCases(gradeRun = () => ({})) {
  const validateSuite = vi.fn(async () => {});
  const runCase = vi.fn(async (suite, qualityCase) => {
    const run = { ...createEmptyCaseRun(true), used_skill: true, ...(await gradeRun(qualityCase, suite)) };
    return { value: { prompt: `The prompt of ${qualityCase.name}`, run }, usage: createUsage(CASE_COST_USD) };
  });
  const engine = createQualityCaseEngine({ connection: { env: {}, settings: {} }, endpointIdentity: 'fake' }, {});
  overrideFakeHost({ configuration: { captureListing }, qualityCases: { ...engine, validateSuite, runCase } });
  return { runCase, validateSuite };
}
