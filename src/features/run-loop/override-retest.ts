import { indexTriggeredSkills } from '../../eval-sets/affected-queries.ts';
import type { DescriptionSet, ScoredCandidate } from './candidates.ts';
import type { LoopInput } from './loop-input.ts';
import { findRegression, formatRegression, selectRetestLabels } from './regression.ts';
import type { Evaluator } from './services.ts';

/**
 * The text of `--description` is the loop's starting point, so no round retests it. Returns the query of another skill
 * that it breaks, if it is still `best` and so would replace `stored`.
 */
export async function retestOverride(
  services: Evaluator<DescriptionSet>,
  { collectionLabels, seed }: Pick<LoopInput, 'collectionLabels'> & { seed: number },
  stored: DescriptionSet,
  best: ScoredCandidate,
): Promise<string | undefined> {
  if (best.iteration > 1) return undefined;
  const labels = selectRetestLabels({
    queries: collectionLabels,
    changes: [...best.descriptions].map(([skill, newText]) => ({ skill, oldText: stored.get(skill), newText })),
    triggeredSkills: indexTriggeredSkills([...best.train, ...best.holdout]),
    seed,
  });
  const regression = await findRegression(services, { old: stored, new: best.descriptions }, labels);
  return regression && formatRegression(regression);
}
