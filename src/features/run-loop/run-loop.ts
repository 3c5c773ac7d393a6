import { groupByCase } from '../../formats/eval-case.ts';
import type { RunPlan } from '../../formats/evaluation.ts';
import type { LoopResult } from '../../formats/loop.ts';
import { describeWorseScores } from '../../reporters/messages/loop.ts';
import { RUN_PURPOSE } from '../../runner/run-spec.ts';
import { createEnvironmentSpec, prepareValidatedRunner } from '../../session/environment.ts';
import { createRunMetadata, createRunPlan } from '../../session/run-metadata.ts';
import { openSession, type Session } from '../../session/session.ts';
import { EvaluationStoppedError, UserError } from '../../util/errors.ts';
import { createOptimizerServices } from './create-services.ts';
import type { LoopInput } from './loop-input.ts';
import { readLoopInput } from './loop-input.ts';
import { createLoopResult } from './loop-result.ts';
import { resolveLoopOptions } from './loop-selection.ts';
import { type OptimizerProgress, optimizeDescriptions } from './optimizer.ts';
import type { ResolvedRunLoopOptions, RunLoopOptions } from './options.ts';
import { retestOverride } from './override-retest.ts';
import { connectRewriter } from './rewriter.ts';
import { prepareRuleProposer } from './routing-rule/propose-rule.ts';
import { countScreeningRuns } from './screening.ts';

const NO_HOLDOUT_NOTE =
  'No queries are held out, so the score is measured on the training queries. Expect a lower score on new queries.';

/** The upper bound on the runs after the first iteration, with one screening of the collection for each candidate. */
function countLaterRuns(
  { train, holdout, finalSet, collectionLabels, rewritableSkills, storedDescription }: LoopInput,
  options: ResolvedRunLoopOptions,
): number {
  const { candidates, runsPerQuery, maxIterations } = options;
  const countCases = (labels: LoopInput['train']) => groupByCase(labels).length;
  const screeningRuns = countCases(collectionLabels) - (rewritableSkills ? 0 : countCases([...train, ...holdout]));
  // If the reviewer rejects all candidates, their first runs are spent in addition to those of their replacements.
  const rejectedRuns = Math.max(countCases(train), countCases(holdout)) * countScreeningRuns(options);
  const runsPerRound = candidates * (countCases([...train, ...holdout]) * runsPerQuery + screeningRuns + rejectedRuns);
  const confirmationCases = (countCases(holdout) || countCases(train)) + countCases(finalSet);
  // Up to two likely winners are confirmed early, and then replaced.
  const confirmationRuns = (storedDescription === undefined ? 4 : 5) * confirmationCases * runsPerQuery;
  const ruleRuns = ((candidates + 1) * countCases(train) + 2 * countCases(holdout)) * runsPerQuery + screeningRuns;
  const overrideRuns = storedDescription === undefined ? 0 : screeningRuns;
  return (maxIterations - 1) * runsPerRound + confirmationRuns + overrideRuns + (options.routingRule ? ruleRuns : 0);
}

/** Validates a loop and emits its plan. Consumes no tokens until `execute` is called. */
export async function prepareLoop(
  session: Session,
  options: ResolvedRunLoopOptions,
  input: LoopInput,
): Promise<{ plan: RunPlan; execute(): Promise<LoopResult> }> {
  const { selection, train, holdout, finalSet, collectionLabels, storedDescription, notes, files } = input;
  const spec = await createEnvironmentSpec(session, selection, files);
  const runner = await prepareValidatedRunner(session, spec, [...collectionLabels, ...finalSet]);
  const { omittedDescriptions } = runner.environment.preflight;
  if (omittedDescriptions)
    throw new UserError(
      `No rewrite can change a result, because ${session.adapter.displayName} lists no descriptions. Pass --host-option ${omittedDescriptions.hostOption}, or select another host.`,
    );
  const rewriter = await connectRewriter(session);
  notes.forEach(session.addNote);
  if (holdout.length === 0) session.addNote(NO_HOLDOUT_NOTE);
  const evaluateOptions = { ...options, purpose: RUN_PURPOSE.evaluation };
  const plan = createRunPlan(session, runner, [...train, ...holdout], evaluateOptions, countLaterRuns(input, options));

  const promptContext = {
    skills: selection.skills,
    listing: runner.environment.preflight.listing,
    hiddenQueries: [...holdout, ...finalSet].map(({ query }) => query),
    candidateCount: options.candidates,
  };
  const services = createOptimizerServices(session, runner, promptContext, options, rewriter);
  const { requestAnswer } = services;
  const proposeRule =
    options.routingRule &&
    prepareRuleProposer({ session, options, input, spec: runner.environment.spec, promptContext, requestAnswer });
  session.emitEvent({ type: 'plan', ...plan });
  const createResult = (progress: OptimizerProgress) =>
    createLoopResult(input, options, progress, {
      ...structuredClone(services.promptLog),
      stamp: createRunMetadata(
        session,
        runner.environment,
        progress.history.flatMap(({ scored }) => scored.train),
        options,
      ),
      spend: session.budget.usage,
      notes: [...session.notes],
    });

  async function execute(): Promise<LoopResult> {
    const original = new Map(selection.skills.map(({ listedName, routing }) => [listedName, routing.description]));
    const stored =
      storedDescription === undefined ? undefined : new Map(original.keys().map((name) => [name, storedDescription]));
    let progress: OptimizerProgress = { exitReason: 'running', groups: [], history: [] };
    options.onProgress?.({ type: 'snapshot', result: createResult(progress) });
    try {
      for await (progress of optimizeDescriptions(services, {
        ...input,
        original,
        stored,
        maxIterations: options.maxIterations,
        screeningRunCount: countScreeningRuns(options),
        seed: options.seed,
      })) {
        if (progress.exitReason === 'running')
          options.onProgress?.({ type: 'snapshot', result: createResult(progress) });
      }
      const { best } = progress;
      const regression =
        stored && best && (await retestOverride(services, { collectionLabels, seed: options.seed }, stored, best));
      if (regression) session.addNote(`The text of --description is rejected, because ${regression}.`);
      const result = { ...createResult(progress), regression };
      if (!proposeRule || result.exit_reason !== 'max_iterations') return result;
      // Descriptions that scored lower are not written, so the rule must work without them.
      const isWorse = describeWorseScores(result).length > 0;
      const rule = await proposeRule(progress, (isWorse ? stored : progress.best?.descriptions) ?? original);
      return { ...createResult(progress), regression, routing_rule: rule };
    } catch (error) {
      if (!(error instanceof EvaluationStoppedError)) throw error;
      // Active runs are already paid for, so they finish and are cached.
      session.budget.stop(error.message);
      await session.executor.waitUntilIdle();
      return { ...createResult(progress), exit_reason: 'stopped', stopped: error.message };
    }
  }
  return { plan, execute };
}

/** Rewrites the descriptions of one or more skills until the held-out queries pass. Modifies no file. */
export async function runLoop(userOptions: RunLoopOptions = {}): Promise<LoopResult> {
  const options = resolveLoopOptions(userOptions);
  const input = readLoopInput(options);
  await using session = await openSession(options);
  return await (await prepareLoop(session, options, input)).execute();
}

/** Returns the upper bound on the runs and cost of `runLoop`. Consumes no tokens. */
export async function planLoop(userOptions: RunLoopOptions = {}): Promise<RunPlan> {
  const options = resolveLoopOptions(userOptions);
  const input = readLoopInput(options);
  await using session = await openSession(options);
  return (await prepareLoop(session, options, input)).plan;
}
