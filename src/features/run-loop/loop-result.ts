import type { Iteration, LoopResult } from '../../formats/loop.ts';
import { countPassed } from '../../statistics/scores.ts';
import { toDisplayPath } from '../../util/paths.ts';
import { formatScore } from './candidates.ts';
import type { PromptLog } from './create-services.ts';
import type { LoopInput } from './loop-input.ts';
import type { IterationRecord, OptimizerProgress } from './optimizer.ts';

/** `skillName` is empty in a loop over several skills. */
function createIteration(skillName: string, { iteration, scored, candidates }: IterationRecord): Iteration {
  const { train, holdout } = scored;
  const getIfHeldOut = <Value>(value: Value) => (holdout.length > 0 ? value : null);
  const measured = scored.iteration === iteration;
  // Both the iterations and the rows grow with a collection, so repeating the rows would take quadratic space.
  const hasRows = measured || skillName !== '';
  return {
    iteration,
    description: scored.descriptions.get(skillName) ?? '',
    measured,
    candidates: candidates.map(({ descriptions, status, reason, results }) => ({
      description: descriptions.get(skillName) ?? '',
      ...(!skillName && { descriptions: Object.fromEntries(descriptions) }),
      fate: status,
      reason,
      results,
    })),
    train_passed: countPassed(train),
    train_failed: train.length - countPassed(train),
    train_total: train.length,
    train_results: hasRows ? train : [],
    test_passed: getIfHeldOut(countPassed(holdout)),
    test_failed: getIfHeldOut(holdout.length - countPassed(holdout)),
    test_total: getIfHeldOut(holdout.length),
    test_results: getIfHeldOut(hasRows ? holdout : []),
  };
}

/** Converts the optimizer's progress to the result format. */
export function createLoopResult(
  { selection: { skills }, train, holdout }: LoopInput,
  options: Record<'maxIterations' | 'holdout' | 'seed', number>,
  { exitReason, groups, history: iterationRecords, best, confirmation, finalSet }: OptimizerProgress,
  metadata: PromptLog & Pick<LoopResult, 'stamp' | 'spend' | 'notes'>,
): LoopResult {
  const [onlySkill] = skills.length === 1 ? skills : [];
  const skillName = onlySkill?.listedName ?? '';
  const originalDescription = onlySkill?.routing.description ?? '';
  const history = iterationRecords.map((record) => createIteration(skillName, record));
  const selectedSkills = skills.filter(({ listedName }) => groups.flat().includes(listedName));
  const bestScore = confirmation ? formatScore(confirmation.best.results) : null;
  return {
    format: 'skill-trigger/loop',
    version: 1,
    skill_name: (selectedSkills.length > 0 ? selectedSkills : skills).map(({ listedName }) => listedName).join(', '),
    ...(!onlySkill && {
      skills: selectedSkills.map(({ listedName, file, routing }) => ({
        name: listedName,
        file: toDisplayPath(file),
        original_description: routing.description,
        best_description: best?.descriptions.get(listedName) ?? routing.description,
      })),
    }),
    exit_reason: exitReason,
    original_description: originalDescription,
    best_description: best?.descriptions.get(skillName) ?? originalDescription,
    best_score: bestScore,
    best_train_score: best ? formatScore(best.train) : null,
    best_test_score: holdout.length > 0 ? bestScore : null,
    final_description: history.at(-1)?.description ?? originalDescription,
    best_iteration: best?.iteration ?? 1,
    iterations_run: history.length,
    max_iterations: 1 + (options.maxIterations - 1) * Math.max(1, groups.length),
    holdout: options.holdout,
    seed: options.seed,
    train_size: (best?.train ?? train).length,
    test_size: (best?.holdout ?? holdout).length,
    history,
    confirmation,
    final_set: finalSet,
    ...metadata,
  };
}
