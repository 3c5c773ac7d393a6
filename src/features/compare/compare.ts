import { groupByCase } from '../../formats/eval-case.ts';
import type { QueryResult, RunPlan } from '../../formats/evaluation.ts';
import type { VariantComparison } from '../../formats/variant-comparison.ts';
import { RUN_PURPOSE } from '../../runner/run-spec.ts';
import { createRunMetadata, createRunPlan, sumRunPlans } from '../../session/run-metadata.ts';
import type { Session, SessionGroup } from '../../session/session.ts';
import { computePairedTests, computeTriggerRates } from '../../statistics/paired-test.ts';
import { computeSummary } from '../../statistics/scores.ts';
import { RESUME_HINT } from '../../util/errors.ts';
import { resolveOptions } from '../../util/resolve-options.ts';
import { formatCount } from '../../util/text/format.ts';
import type { VariantInput } from './arms.ts';
import { openVariantSessions, prepareArms, readVariantInputs } from './arms.ts';
import { measureArms } from './measure-arms.ts';
import type { CompareVariantsOptions, ResolvedCompareVariantsOptions } from './options.ts';
import { COMPARE_VARIANTS_OPTIONS } from './options.ts';

async function prepareComparison(
  group: SessionGroup,
  variants: VariantInput[],
  options: ResolvedCompareVariantsOptions,
) {
  const { runsPerQuery, triggerThreshold } = options;
  // Stopping at a verdict would bias the trigger rates, so every run is made.
  const evaluateOptions = { runsPerQuery, triggerThreshold, allRuns: true, purpose: RUN_PURPOSE.comparison };
  const arms = await prepareArms(group, variants);
  const plans = arms.map(({ session, runner, queries }) => createRunPlan(session, runner, queries, evaluateOptions));
  const hookFiles = new Set(plans.flatMap(({ hook_files = [] }) => hook_files));
  const plan = {
    ...sumRunPlans(plans),
    ...(hookFiles.size > 0 && { hook_files: [...hookFiles] }),
    variants: arms.map(({ name }) => name),
  };
  group.sessions[0].emitEvent({ type: 'plan', ...plan });
  return { arms, plan, evaluateOptions };
}

function explainStop({ budget }: Session, results: QueryResult[]): string | undefined {
  const caseCount = groupByCase(results.filter(({ pass }) => pass === null)).length;
  if (caseCount === 0) return undefined;
  const cause = budget.stopReason ?? `Some runs failed. ${RESUME_HINT}`;
  return `The scores of all variants omit ${formatCount(caseCount, 'incomplete query')}. ${cause}`;
}

/** Measures the same queries in the current state and in each variant, and tests each difference. */
export async function compareVariants(userOptions: CompareVariantsOptions): Promise<VariantComparison> {
  const options = resolveOptions(COMPARE_VARIANTS_OPTIONS, userOptions);
  const variants = readVariantInputs(options);
  await using group = await openVariantSessions(variants);
  const [session] = group.sessions;
  const { arms, plan, evaluateOptions } = await prepareComparison(group, variants, options);
  const resultsByArm = await measureArms(arms, evaluateOptions);
  const [currentResults = [], ...variantResults] = resultsByArm;
  const tests = computePairedTests(currentResults, variantResults);
  return {
    format: 'skill-trigger/variant-comparison',
    version: 1,
    skill_name: plan.skills.join(', '),
    variants: arms.map(
      ({ name, changes: { hookText, ...changes }, session: armSession, runner: { environment } }, index) => {
        const results = resultsByArm[index] ?? [];
        const { recall, falseTriggerRate } = computeTriggerRates(results);
        return {
          name,
          changes: { ...changes, ...(hookText !== undefined && { hook_text: hookText }) },
          ...tests[index - 1],
          trigger_rates: { positives: recall, negatives: falseTriggerRate },
          summary: computeSummary(results),
          skills: environment.spec.targetSkills.map((skill) => ({
            name: skill.listedName,
            description: skill.routing.description,
          })),
          results,
          stamp: createRunMetadata(armSession, environment, results, options),
        };
      },
    ),
    spend: session.budget.usage,
    notes: session.notes,
    stopped: explainStop(session, currentResults),
  };
}

/** Validates the variants, and returns the runs and cost of `compareVariants`. Consumes no tokens. */
export async function planVariantComparison(userOptions: CompareVariantsOptions): Promise<RunPlan> {
  const options = resolveOptions(COMPARE_VARIANTS_OPTIONS, userOptions);
  const variants = readVariantInputs(options);
  await using group = await openVariantSessions(variants);
  return (await prepareComparison(group, variants, options)).plan;
}
