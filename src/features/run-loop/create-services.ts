import type { LoopResult } from '../../formats/loop.ts';
import { collectSamples, SINGLE_RUN } from '../../runner/collect-samples.ts';
import type { RunnerContext } from '../../runner/context.ts';
import type { RunSource } from '../../runner/evaluate-queries.ts';
import { evaluateQueries, requireVerdicts } from '../../runner/evaluate-queries.ts';
import type { QueryRunner } from '../../runner/query-runner.ts';
import type { StructuredOutputRequest } from '../../runner/structured-output.ts';
import { generateStructuredOutput } from '../../runner/structured-output.ts';
import { prepareRunner } from '../../session/environment.ts';
import { findHostListingIssues } from '../../session/host-listing.ts';
import type { Session } from '../../session/session.ts';
import { replaceDescription } from '../../skills/skill.ts';
import type { Sampling } from '../../statistics/sampling.ts';
import { EvaluationStoppedError, RESUME_HINT } from '../../util/errors.ts';
import type { DescriptionSet } from './candidates.ts';
import { getDescriptionsKey } from './candidates.ts';
import type { PromptContext } from './requests.ts';
import { buildGroupRewriteRequest, buildReviewRequest, buildRewriteRequest } from './requests.ts';
import type { Evaluator, OptimizerServices } from './services.ts';
import { shareRuns } from './shared-runs.ts';

export type PromptLog = Pick<LoopResult, 'prompts' | 'rewrite_model'>;

export type RequestAnswer = <Answer>(request: StructuredOutputRequest<Answer>) => Promise<Answer>;

export function createEvaluator<State>(
  session: Session,
  getRunner: (state: State) => Promise<QueryRunner>,
  options: Sampling,
): Evaluator<State> {
  const sources = new WeakMap<QueryRunner, RunSource>();
  return {
    async evaluate(state, queries, overrides) {
      const source = sources.getOrInsertComputed(await getRunner(state), shareRuns);
      const results = await evaluateQueries(source, queries, { ...options, ...overrides });
      return overrides.isNeeded?.() === false ? results : requireVerdicts(results, session.budget.stopReason);
    },
    async collectPasses(state, labels, range) {
      const passes = await collectSamples(await getRunner(state), labels, { ...range, sampling: SINGLE_RUN });
      if (passes) return passes;
      throw new EvaluationStoppedError(session.budget.stopReason ?? `A retest could not be completed. ${RESUME_HINT}`);
    },
  };
}

/** Implements the services with a host. `originalRunner` has the original descriptions. Requests are logged in `promptLog`. */
export function createOptimizerServices(
  session: Session,
  originalRunner: QueryRunner,
  context: PromptContext,
  options: Sampling & { rewriteModel?: string },
  rewriter: RunnerContext = session,
): OptimizerServices & { promptLog: PromptLog; requestAnswer: RequestAnswer } {
  const { spec } = originalRunner.environment;
  const promptLog: PromptLog = { prompts: [], rewrite_model: null };
  const listChangedSkills = (descriptions: DescriptionSet) =>
    context.skills.flatMap((skill) => {
      const description = descriptions.get(skill.listedName) ?? skill.routing.description;
      return description === skill.routing.description ? [] : replaceDescription(skill, description);
    });

  const runners = new Map([[getDescriptionsKey(new Map()), Promise.resolve(originalRunner)]]);
  function getRunner(descriptions: DescriptionSet): Promise<QueryRunner> {
    const changedSkills = new Map(listChangedSkills(descriptions).map((skill) => [skill.listedName, skill]));
    const key = getDescriptionsKey(new Map(changedSkills.keys().map((name) => [name, descriptions.get(name) ?? ''])));
    const targetSkills = spec.targetSkills.map((skill) => changedSkills.get(skill.listedName) ?? skill);
    return runners.getOrInsertComputed(key, () => prepareRunner(session, { ...spec, targetSkills }));
  }

  async function requestAnswer<Answer>(request: StructuredOutputRequest<Answer>): Promise<Answer> {
    const { answer, promptHash, model } = await generateStructuredOutput(rewriter, {
      ...request,
      model: options.rewriteModel,
    });
    promptLog.prompts.push({ role: request.role, hash: promptHash });
    promptLog.rewrite_model = model;
    return answer;
  }

  return {
    promptLog,
    requestAnswer,
    ...createEvaluator(session, getRunner, options),
    async rewrite(input) {
      const skills = context.skills.filter(({ listedName }) => input.descriptions.has(listedName));
      const [onlySkill] = skills.length === 1 ? skills : [];
      const candidates = onlySkill
        ? (await requestAnswer(buildRewriteRequest(context, onlySkill, input))).descriptions.map((description) => [
            { skill: onlySkill.listedName, description },
          ])
        : (await requestAnswer(buildGroupRewriteRequest(context, skills, input))).description_sets;
      return candidates
        .slice(0, context.candidateCount)
        .map(
          (entries) =>
            new Map([...input.descriptions, ...entries.map(({ skill, description }) => [skill, description] as const)]),
        );
    },
    async checkTruncation(descriptions) {
      const { preflight } = (await getRunner(descriptions)).environment;
      const issues = listChangedSkills(descriptions).flatMap((skill) =>
        findHostListingIssues(
          session.adapter,
          preflight,
          skill,
          preflight.listing.find(({ name }) => name === skill.listedName),
        ),
      );
      if (session.adapter.explainEntry && issues.some(({ kind }) => kind === 'hidden'))
        return `${session.adapter.displayName} would not list the skill`;
      return issues.some(({ kind, isOverBudget }) => kind === 'too-long' && !isOverBudget)
        ? 'the listing would truncate it, together with when_to_use'
        : undefined;
    },
    async review(candidates) {
      const concernLists = candidates.map((): string[] => []);
      for (const skill of context.skills) {
        const changes = candidates.flatMap((descriptions, index) => {
          const description = descriptions.get(skill.listedName) ?? skill.routing.description;
          const prefix = descriptions.size > 1 ? `${skill.listedName}: ` : '';
          return description === skill.routing.description ? [] : { description, prefix, index };
        });
        if (changes.length === 0) continue;
        const request = buildReviewRequest(
          context,
          skill,
          changes.map(({ description }) => description),
        );
        for (const { candidate, concern } of (await requestAnswer(request)).concerns) {
          const change = changes[candidate];
          if (change) concernLists[change.index]?.push(change.prefix + concern);
        }
      }
      return concernLists.map((concerns) => concerns.join(' ') || undefined);
    },
  };
}
