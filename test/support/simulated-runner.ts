import { getCaseId } from '../../src/formats/eval-case.ts';

const MISS = { outcome: 'miss', miss: 'answered', reason: 'answered without a tool' };

/**
 * Replaces a `QueryRunner` in simulations that need no host. `decideRun` receives a `RunSpec`, and returns the name of
 * the skill that triggers, a falsy value for a miss, or the fields of a run. Each run is cached in `runs`.
 */
export function createSimulatedRunner(decideRun) {
  const runs = new Map();
  const getKey = ({ evalCase, purpose, repeatIndex }) => `${purpose} ${repeatIndex} ${getCaseId(evalCase)}`;
  return {
    runs,
    getCachedRun: (spec) => runs.get(getKey(spec)),
    async executeRun(spec, { isNeeded } = {}) {
      if (runs.has(getKey(spec))) return runs.get(getKey(spec));
      if (isNeeded?.() === false) return undefined;
      const decision = decideRun(spec) || MISS;
      const fields =
        typeof decision === 'string' ? { outcome: 'hit', skill: decision, reason: 'triggered at turn 1' } : decision;
      const run = { turn: 1, trail: [], other_skills: [], reply: '', ...fields };
      runs.set(getKey(spec), run);
      return run;
    },
  };
}
