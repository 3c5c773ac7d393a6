import { MAX_DESCRIPTION_LENGTH, normalizeWhitespace } from '../../skills/description.ts';
import type { DescriptionSet } from './candidates.ts';
import { containsQuery } from './query-overlap.ts';

const toComparableText = (descriptions: DescriptionSet) =>
  [...descriptions.values()].map(normalizeWhitespace).join('\n').toLowerCase();

function validateDescription(description: string, trainingQueries: string[]): string | undefined {
  if (description.length > MAX_DESCRIPTION_LENGTH)
    return `it has ${description.length} characters, and the limit is ${MAX_DESCRIPTION_LENGTH}`;
  if (/[<>]/.test(description)) return 'it contains angle brackets';
  const copiedQuery = trainingQueries.find((query) => containsQuery(description, query));
  return copiedQuery && `it copies the training query ${JSON.stringify(copiedQuery)}`;
}

/** Returns why a candidate is rejected without a run, if its text alone shows a reason. */
export function validateCandidate(
  candidate: DescriptionSet,
  previousCandidates: DescriptionSet[],
  trainingQueries: string[],
): string | undefined {
  const descriptions = [...candidate.values()];
  if (descriptions.includes('')) return 'it is empty';
  if (previousCandidates.map(toComparableText).includes(toComparableText(candidate))) return 'it was tried before';
  return descriptions.map((description) => validateDescription(description, trainingQueries)).find(Boolean);
}
