import { z } from 'zod';
import type { EvalCase } from '../../formats/eval-case.ts';
import { getCaseId } from '../../formats/eval-case.ts';
import { MAX_DESCRIPTION_LENGTH } from '../../skills/description.ts';
import type { ListingEntry } from '../../skills/listing-entry.ts';
import type { Skill } from '../../skills/skill.ts';
import { getPredictedSkill } from '../../statistics/confusion-matrix.ts';
import { countPassed } from '../../statistics/scores.ts';
import type { CandidateRecord, DescriptionSet } from './candidates.ts';
import { hasFixableFailure, isMissingFileFailure } from './candidates.ts';
import { removeQueries } from './query-overlap.ts';
import type { RewriteInput } from './services.ts';

/** The prompt inputs that are the same in every round. */
export interface PromptContext {
  skills: Skill[];
  listing: ListingEntry[];
  /** The held-out and final queries, which are removed from every prompt. */
  hiddenQueries: string[];
  candidateCount: number;
}

const MAX_BODY_LENGTH = 24_000;
const MAX_QUERY_LENGTH = 600;
const MAX_EARLIER_MESSAGES = 4;
const MAX_FAILED_ROWS = 60;
const MAX_PASSED_ROWS = 40;
const MAX_FAILURES_PER_CANDIDATE = 5;

export function getSkillData({ hiddenQueries }: PromptContext, skill: Skill) {
  return {
    name: skill.listedName,
    whenToUse: removeQueries(skill.routing.when_to_use ?? '', hiddenQueries),
    body: removeQueries(skill.body, hiddenQueries).slice(0, MAX_BODY_LENGTH),
  };
}

/** An earlier message of a training query can be the text of a held-out query. */
function getCaseData({ query, prior_messages }: EvalCase, hiddenQueries: string[]) {
  return {
    earlier_messages: prior_messages?.slice(-MAX_EARLIER_MESSAGES).map(({ role, content }) => ({
      role,
      content: removeQueries(content, hiddenQueries).slice(0, MAX_QUERY_LENGTH),
    })),
    query: query.slice(0, MAX_QUERY_LENGTH),
  };
}

/** Samples at even intervals, so that a long list keeps both positives and negatives. */
function sampleEvenly<Item>(items: Item[], maxCount: number): Item[] {
  const step = Math.max(1, items.length / maxCount);
  return items.filter((_, index) => Math.floor(index / step) !== Math.floor((index - 1) / step));
}

/** The status of a round's winner depends on the held-out set, so the rewriter gets only its training score. */
function formatTrainingOutcome({ status, reason, results }: CandidateRecord): string {
  return status === 'rejected' || status === 'dropped'
    ? reason
    : `it passed ${countPassed(results)} of ${results.length}`;
}

/** The data that the prompts for one skill and for a group share. A row names its skill only in a group. */
export function getTrainingData({ listing, hiddenQueries, candidateCount }: PromptContext, input: RewriteInput) {
  const isGroup = input.descriptions.size > 1;
  const removeHiddenQueries = (text: string) => removeQueries(text, hiddenQueries);
  const getDescriptionData = (descriptions: DescriptionSet) => {
    const entries = [...descriptions].map(([skill, text]) => [skill, removeHiddenQueries(text)]);
    return isGroup ? { descriptions: Object.fromEntries(entries) } : { description: entries[0]?.[1] };
  };
  const unfixableCaseIds = new Set(input.results.filter(isMissingFileFailure).map(getCaseId));
  const listFixableFailures = <Result extends CandidateRecord['results'][number]>(results: Result[]) =>
    results.filter((result) => !result.pass && !unfixableCaseIds.has(getCaseId(result)));

  const failed = sampleEvenly(listFixableFailures(input.results), MAX_FAILED_ROWS).map((result) => {
    const predictedSkill = getPredictedSkill(result);
    return {
      ...getCaseData(result, hiddenQueries),
      skill: isGroup ? result.skill : undefined,
      should_trigger: result.should_trigger,
      what_happened: result.reason,
      won_by: (result.should_trigger && predictedSkill !== result.skill && predictedSkill) || undefined,
      note: result.note && removeHiddenQueries(result.note),
    };
  });
  const passed = sampleEvenly(
    input.results.filter(({ pass }) => pass),
    MAX_PASSED_ROWS,
  ).map((result) => ({
    ...getCaseData(result, hiddenQueries),
    skill: isGroup ? result.skill : undefined,
    should_trigger: result.should_trigger,
  }));
  return {
    ...getDescriptionData(input.descriptions),
    failed,
    passed,
    winners: listing
      .filter(({ name }) => !input.descriptions.has(name) && failed.some(({ won_by }) => won_by === name))
      .map(({ line }) => removeHiddenQueries(line)),
    attempts: input.previousCandidates.map((candidate) => ({
      ...getDescriptionData(candidate.descriptions),
      outcome: removeHiddenQueries(formatTrainingOutcome(candidate)),
      failed_on: listFixableFailures(candidate.results)
        .slice(0, MAX_FAILURES_PER_CANDIDATE)
        .map(({ query }) => query.slice(0, MAX_QUERY_LENGTH)),
    })),
    trainingPasses: !hasFixableFailure(input.results),
    candidates: candidateCount,
    maxCharacters: MAX_DESCRIPTION_LENGTH,
  };
}

export function buildRewriteRequest(context: PromptContext, skill: Skill, input: RewriteInput) {
  return {
    role: 'rewriter',
    data: { ...getSkillData(context, skill), ...getTrainingData(context, input) },
    schema: z.object({ descriptions: z.array(z.string()).min(1) }),
  };
}

export function buildGroupRewriteRequest(context: PromptContext, skills: Skill[], input: RewriteInput) {
  const entrySchema = z.object({ skill: z.enum(skills.map(({ listedName }) => listedName)), description: z.string() });
  return {
    role: 'group-rewriter',
    data: { skills: skills.map((skill) => getSkillData(context, skill)), ...getTrainingData(context, input) },
    schema: z.object({ description_sets: z.array(z.array(entrySchema).min(1)).min(1) }),
  };
}

export function createConcernsSchema(candidateCount: number) {
  const concernSchema = z.object({
    candidate: z
      .int()
      .min(0)
      .max(candidateCount - 1),
    concern: z.string().regex(/\S/),
  });
  return z.object({ concerns: z.array(concernSchema) });
}

export function buildReviewRequest(context: PromptContext, skill: Skill, descriptions: string[]) {
  const candidates = descriptions.map((text, index) => ({
    candidate: index,
    description: removeQueries(text, context.hiddenQueries),
  }));
  return {
    role: 'reviewer',
    data: { ...getSkillData(context, skill), candidates },
    schema: createConcernsSchema(descriptions.length),
  };
}
