import { join } from 'node:path';
import type { ForgeAttempt } from '../../formats/release.ts';
import { EvaluationStoppedError } from '../../util/errors.ts';
import { awaitAll } from '../../util/promises.ts';
import { suggestQueries } from '../suggest/index.ts';
import type { ForgeContext } from './context.ts';
import type { GeneratedTests } from './generate-skill.ts';
import { assembleTests, createOutlineSkill, generateAnswer } from './generate-skill.ts';
import { buildCasesRequest } from './requests.ts';

/** The held-out set needs this fraction of the original number of queries, for each label. */
const MIN_QUERY_RATIO = 0.5;

async function generateNewQueries({ session, requirement, competitors, options, suggestions }: ForgeContext) {
  const newSuggestions = await suggestQueries(session, createOutlineSkill(requirement), competitors, {
    ...options,
    existingQueries: suggestions.map(({ query }) => query),
  });
  for (const label of [true, false]) {
    const countLabel = (rows: typeof suggestions) => rows.filter((row) => row.should_trigger === label).length;
    const minCount = Math.ceil(countLabel(suggestions) * MIN_QUERY_RATIO);
    if (countLabel(newSuggestions) < minCount)
      throw new EvaluationStoppedError(
        `The repair could not be verified: the model wrote ${countLabel(newSuggestions)} new queries with should_trigger: ${label}, and the minimum is ${minCount}. Pass --fresh, or choose another --model.`,
      );
  }
  return newSuggestions;
}

/**
 * Generates tests that no repair has seen, and lists them in `directory`. The description optimizer sees only queries,
 * and the repairer of the instructions only cases, so the tests of a part that was never repaired are kept.
 */
export async function generateHeldOutTests(
  context: ForgeContext,
  repairedParts: ForgeAttempt['repaired'],
  directory: string,
): Promise<GeneratedTests> {
  const { session, options, requirement, spec, scenarios } = context;
  session.emitEvent({ type: 'step', name: 'Held-out', message: 'writing tests that no repair has seen' });
  const existingRequests = scenarios.map(({ request }) => request);
  const [suggestions, generatedCases] = await awaitAll([
    repairedParts.includes('description') ? generateNewQueries(context) : Promise.resolve(context.suggestions),
    repairedParts.includes('body')
      ? generateAnswer(session, options, buildCasesRequest(requirement, spec, existingRequests))
      : Promise.resolve(context.generatedCases),
  ]);
  return assembleTests(session, requirement, spec, { suggestions, generatedCases }, join(directory, 'cases.md'));
}
