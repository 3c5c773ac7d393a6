import { normalizeWhitespace } from '../../skills/description.ts';
import type { CandidateRecord, DescriptionSet } from './candidates.ts';
import type { OptimizerServices, RewriteInput } from './services.ts';
import { validateCandidate } from './validate-candidate.ts';

export interface Proposals {
  accepted: DescriptionSet[];
  rejected: CandidateRecord[];
}

/** A rewrite request costs far less than a round, so it is repeated once if all of its candidates are rejected. */
const MAX_ATTEMPTS = 2;

async function requestCandidates(
  services: OptimizerServices,
  input: RewriteInput,
  original: DescriptionSet,
  onReviewStart?: (candidates: DescriptionSet[]) => void,
): Promise<Proposals> {
  const candidates = (await services.rewrite(input)).map(
    (descriptions): DescriptionSet =>
      new Map([...descriptions].map(([skill, text]) => [skill, normalizeWhitespace(text)])),
  );
  const previous = [original, ...input.previousCandidates.map(({ descriptions }) => descriptions)];
  const queries = input.results.map(({ query }) => query);
  const problems = await Promise.all(
    candidates.map(
      (candidate, index) =>
        validateCandidate(candidate, [...previous, ...candidates.slice(0, index)], queries) ??
        services.checkTruncation(candidate),
    ),
  );
  const validCandidates = candidates.filter((_, index) => !problems[index]);
  const pendingConcerns = validCandidates.length > 0 ? services.review(validCandidates) : [];
  onReviewStart?.(validCandidates);
  const concerns = await pendingConcerns;
  const rejected = candidates.flatMap((descriptions, index): CandidateRecord[] => {
    const concern = concerns[validCandidates.indexOf(descriptions)];
    const reason = problems[index] ?? (concern && `the reviewer objects: ${concern}`);
    return reason ? [{ descriptions, status: 'rejected', reason, results: [] }] : [];
  });
  return { accepted: validCandidates.filter((_, index) => !concerns[index]), rejected };
}

/**
 * Requests the candidates of one round, and filters them with `validateCandidate` and the reviewer. `onReviewStart`
 * receives the valid candidates of the first request, so that their runs can overlap with the review.
 */
export async function proposeCandidates(
  services: OptimizerServices,
  input: RewriteInput,
  original: DescriptionSet,
  onReviewStart: (candidates: DescriptionSet[]) => void,
): Promise<Proposals> {
  const rejected: CandidateRecord[] = [];
  for (let attemptCount = 1; ; attemptCount++) {
    const previousCandidates = [...input.previousCandidates, ...rejected];
    const proposals = await requestCandidates(
      services,
      { ...input, previousCandidates },
      original,
      attemptCount === 1 ? onReviewStart : undefined,
    );
    rejected.push(...proposals.rejected);
    if (proposals.accepted.length > 0 || attemptCount === MAX_ATTEMPTS)
      return { accepted: proposals.accepted, rejected };
  }
}
