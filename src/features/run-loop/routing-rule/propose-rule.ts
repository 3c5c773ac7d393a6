import { indexTriggeredSkills } from '../../../eval-sets/affected-queries.ts';
import type { RoutingRule, RuleLine } from '../../../formats/routing-rule.ts';
import { formatRuleLines } from '../../../formats/routing-rule.ts';
import type { QueryRunner } from '../../../runner/query-runner.ts';
import type { EnvironmentSpec } from '../../../runner/run-spec.ts';
import { prepareRunner } from '../../../session/environment.ts';
import type { Session } from '../../../session/session.ts';
import { replaceDescription } from '../../../skills/skill.ts';
import { UserError } from '../../../util/errors.ts';
import { toDisplayPath } from '../../../util/paths.ts';
import type { DescriptionSet } from '../candidates.ts';
import { hasFixableFailure } from '../candidates.ts';
import type { RequestAnswer } from '../create-services.ts';
import { createEvaluator } from '../create-services.ts';
import type { LoopInput } from '../loop-input.ts';
import type { OptimizerProgress } from '../optimizer.ts';
import type { ResolvedRunLoopOptions } from '../options.ts';
import { selectRetestLabels } from '../regression.ts';
import type { PromptContext } from '../requests.ts';
import { readInstructionFile } from './instruction-file.ts';
import { findRuleBlock } from './rule-blocks.ts';
import { applyRuleLines } from './rule-environment.ts';
import { buildRuleRequest, buildRuleReviewRequest } from './rule-requests.ts';
import type { RuleServices } from './select-rule.ts';
import { selectRoutingRule } from './select-rule.ts';

export interface RuleContext {
  session: Session;
  options: ResolvedRunLoopOptions;
  input: LoopInput;
  /** Has the original descriptions. */
  spec: EnvironmentSpec;
  promptContext: PromptContext;
  requestAnswer: RequestAnswer;
}

/** `descriptions` are those that the skills have after `--write`. Returns undefined if no skill needs a rule. */
type RuleProposer = (progress: OptimizerProgress, descriptions: DescriptionSet) => Promise<RoutingRule | undefined>;

/** Throws a `UserError` if no rule could be accepted or written. Consumes no tokens until its result is called. */
export function prepareRuleProposer(context: RuleContext): RuleProposer {
  const { session, options, input, spec, promptContext, requestAnswer } = context;
  if (input.holdout.length === 0)
    throw new UserError('--routing-rule accepts a rule only on held-out queries. Set --holdout above 0.');
  if (!session.adapter.capabilities.instructions)
    throw new UserError(`--routing-rule cannot be used with ${session.adapter.displayName}. Remove it.`);
  const skillNames = spec.targetSkills.map(({ listedName }) => listedName);
  const instructionFile =
    spec.project &&
    readInstructionFile(session.adapter.findProjectInstructionFile(spec.project.workingDirectory), skillNames);

  return async ({ best, groups, history }, descriptions) => {
    const { train = [], holdout = [] } = best ?? {};
    const results = [...train, ...holdout];
    const failingNames = groups
      .flat()
      .filter((name) => hasFixableFailure(results.filter(({ skill }) => skill === name)));
    if (failingNames.length === 0) return undefined;
    session.emitEvent({
      type: 'step',
      name: 'Routing rule',
      message: `measuring proposals for ${failingNames.join(', ')}`,
    });
    const targetSkills = spec.targetSkills.map((skill) =>
      replaceDescription(skill, descriptions.get(skill.listedName) ?? skill.routing.description),
    );
    const failingSkills = targetSkills.filter(({ listedName }) => failingNames.includes(listedName));
    const runners = new Map<string, Promise<QueryRunner>>();
    const getRunner = (lines: RuleLine[]) =>
      runners.getOrInsertComputed(JSON.stringify(lines), () =>
        prepareRunner(
          session,
          applyRuleLines(session.temporaryDirectory, { ...spec, targetSkills }, instructionFile, skillNames, lines),
        ),
      );
    const listChanges = (lines: RuleLine[]) =>
      Array.from(
        Map.groupBy(lines, ({ skill }) => skill),
        ([skill, skillLines]) => ({
          skill,
          oldText: `${descriptions.get(skill)}\n${findRuleBlock(instructionFile?.source ?? '', skill)?.text ?? ''}`,
          newText: `${descriptions.get(skill)}\n${formatRuleLines(skillLines)}`,
        }),
      );

    const services: RuleServices = {
      ...createEvaluator(session, getRunner, options),
      async writeRules(trainResults) {
        const { routing_rules } = await requestAnswer(buildRuleRequest(promptContext, failingSkills, trainResults));
        return routing_rules.slice(0, options.candidates).map(({ lines }) => lines);
      },
      async reviewRules(proposals) {
        const { concerns } = await requestAnswer(buildRuleReviewRequest(promptContext, failingSkills, proposals));
        return proposals.map((_, index) => concerns.find(({ candidate }) => candidate === index)?.concern);
      },
      selectRetestLabels: (lines) =>
        selectRetestLabels({
          queries: input.collectionLabels,
          changes: listChanges(lines),
          triggeredSkills: indexTriggeredSkills(history.flatMap(({ scored }) => [...scored.train, ...scored.holdout])),
          seed: options.seed,
        }),
    };
    const rule = await selectRoutingRule(services, { skills: failingNames, train, holdout });
    return { ...rule, file: instructionFile ? toDisplayPath(instructionFile.file) : null };
  };
}
