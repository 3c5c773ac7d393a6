import { getLabelKey, groupByCase } from '../../../formats/eval-case.ts';
import type { QueryResult } from '../../../formats/evaluation.ts';
import type { RoutingRule, RuleLine } from '../../../formats/routing-rule.ts';
import { formatRuleLines } from '../../../formats/routing-rule.ts';
import type { LabeledQuery } from '../../../runner/evaluate-queries.ts';
import { RUN_PURPOSE } from '../../../runner/run-spec.ts';
import { computeSummary, countPassed } from '../../../statistics/scores.ts';
import { formatCount } from '../../../util/text/format.ts';
import { formatScore, hasFixableFailure } from '../candidates.ts';
import { findRegression, formatRegression } from '../regression.ts';
import type { Evaluator } from '../services.ts';
import { normalizeLine, validateRule } from './validate-rule.ts';

/** An empty list of lines measures the instruction file as it is. */
export interface RuleServices extends Evaluator<RuleLine[]> {
  writeRules(trainResults: QueryResult[]): Promise<RuleLine[][]>;
  /** Returns the reviewer's concern about each proposal, or undefined for none. */
  reviewRules(proposals: RuleLine[][]): Promise<(string | undefined)[]>;
  /** Returns the labels of other skills that `lines` can affect. */
  selectRetestLabels(lines: RuleLine[]): LabeledQuery[];
}

export interface RuleInput {
  /** The skills that may get lines. */
  skills: string[];
  train: LabeledQuery[];
  holdout: LabeledQuery[];
}

interface Proposal {
  lines: RuleLine[];
  /** Why it is not selected. */
  reason?: string;
  trainResults: QueryResult[];
}

const countFalseTriggers = (results: QueryResult[]) =>
  results.filter(({ should_trigger, pass }) => !should_trigger && !pass).length;

/** A rule that only makes a skill trigger more often can gain more positives than it loses negatives. */
function describeAddedFalseTriggers(setName: string, before: QueryResult[], after: QueryResult[]): string | undefined {
  const [beforeCount, afterCount] = [countFalseTriggers(before), countFalseTriggers(after)];
  return afterCount > beforeCount
    ? `it raises the false triggers on the ${setName} queries from ${beforeCount} to ${afterCount}`
    : undefined;
}

async function requestProposals(services: RuleServices, skills: string[], results: QueryResult[]): Promise<Proposal[]> {
  const rules = (await services.writeRules(results)).map((lines) => lines.map(normalizeLine));
  const queries = results.map(({ query }) => query);
  const proposals = Array.from(
    new Map(rules.map((lines) => [formatRuleLines(lines), lines])).values(),
    (lines): Proposal => ({ lines, reason: validateRule(lines, skills, queries), trainResults: [] }),
  );
  const validProposals = proposals.filter(({ reason }) => !reason);
  const concerns =
    validProposals.length > 0 ? await services.reviewRules(validProposals.map(({ lines }) => lines)) : [];
  for (const [index, proposal] of validProposals.entries())
    if (concerns[index]) proposal.reason = `the reviewer objects: ${concerns[index]}`;
  return proposals;
}

/** Returns the proposal with the most training passes, or the shortest in a tie. Sets `reason` on all others. */
async function selectInTraining(
  services: RuleServices,
  proposals: Proposal[],
  before: QueryResult[],
): Promise<Proposal | undefined> {
  await Promise.all(
    proposals
      .filter(({ reason }) => !reason)
      .map(async (proposal) => {
        const after = await services.evaluate(proposal.lines, before, { purpose: RUN_PURPOSE.selection });
        proposal.trainResults = after;
        proposal.reason =
          countPassed(after) < countPassed(before)
            ? `it passes ${formatScore(after)} training queries, against ${formatScore(before)} without it`
            : describeAddedFalseTriggers('training', before, after);
      }),
  );
  const getLength = ({ lines }: Proposal) => formatRuleLines(lines).length;
  const [winner, ...others] = proposals
    .filter(({ reason }) => !reason)
    .sort((a, b) => countPassed(b.trainResults) - countPassed(a.trainResults) || getLength(a) - getLength(b));
  for (const proposal of others) proposal.reason = 'another proposal was better in training, or equal and shorter';
  return winner;
}

/** Only the winner of the training set runs on the held-out set, so its score there has no selection bias. */
export async function selectRoutingRule(
  services: RuleServices,
  { skills, train, holdout }: RuleInput,
): Promise<Omit<RoutingRule, 'file'>> {
  const rejection = { status: 'rejected' as const, lines: [], retested_queries: 0, candidates: [] };
  const measureHoldout = async (lines: RuleLine[]) => {
    const results = await services.evaluate(lines, holdout, { purpose: RUN_PURPOSE.confirmation });
    return { results, summary: computeSummary(results) };
  };
  const before = await measureHoldout([]);
  if (!hasFixableFailure(before.results))
    return { ...rejection, reason: 'no held-out query has a failure that a rule could fix' };

  const trainResults = await services.evaluate([], train, { purpose: RUN_PURPOSE.selection });
  const proposals = await requestProposals(services, skills, trainResults);
  const winner = await selectInTraining(services, proposals, trainResults);
  const candidates = proposals.flatMap(({ lines, reason }) => (reason ? { lines, reason } : []));
  if (!winner)
    return { ...rejection, candidates, reason: 'every proposal failed validation, review or the training queries' };

  const { lines } = winner;
  const after = await measureHoldout(lines);
  const outcome = { ...rejection, lines, candidates, holdout: { before, after } };
  const scores = `${formatScore(after.results)} held-out queries pass with it, and ${formatScore(before.results)} without`;
  if (after.summary.passed <= before.summary.passed) return { ...outcome, reason: scores };
  const falseTriggers = describeAddedFalseTriggers('held-out', before.results, after.results);
  if (falseTriggers) return { ...outcome, reason: falseTriggers };

  const ownLabels = new Set([...train, ...holdout].map(getLabelKey));
  const otherLabels = services.selectRetestLabels(lines).filter((label) => !ownLabels.has(getLabelKey(label)));
  const ownFailures = [...winner.trainResults, ...after.results].filter(({ pass }) => !pass);
  const regression = await findRegression(services, { old: [], new: lines }, [...ownFailures, ...otherLabels]);
  const queryCount = groupByCase([...train, ...holdout, ...otherLabels]).length;
  return {
    ...outcome,
    retested_queries: queryCount,
    status: regression ? 'rejected' : 'accepted',
    reason: regression
      ? formatRegression(regression)
      : `${scores}; no regression in ${formatCount(queryCount, 'query')}`,
  };
}
