// Finds the parts of a configuration that keep a skill from triggering. It knows nothing about what a part is.
import { computeBinomialPValue, computeFisherPValue, countTrue } from '../../statistics/regression-test.ts';
import { awaitAll } from '../../util/promises.ts';

/** The runs of one configuration in one step of the search. */
export interface Measurement<Part> {
  phase: 'baseline' | 'search' | 'confirmation';
  removedParts: Part[];
  /** Whether each run triggered the skill. */
  hits: boolean[];
}

export interface SearchRequest<Part> {
  parts: Part[];
  /** Makes `runCount` runs for `measurement`. It must never return a run that it has returned before. */
  sample(measurement: Measurement<Part>, runCount: number): Promise<boolean[]>;
  /** Whether the runs so far point to `part`. Such parts are removed first, which only saves runs. */
  isSuspect?(part: Part): boolean;
  /** Receives each cause at once, so that a search that `sample` aborts still yields it. */
  onCause?(cause: ConfirmedCause<Part>): void;
}

export interface ConfirmedCause<Part> {
  /** Undefined if the skill also fails without any part. */
  part?: Part;
  withPart: Measurement<Part>;
  withoutPart?: Measurement<Part>;
}

export interface SearchResult<Part> {
  /** `inconclusive`: the skill does not trigger reliably, and the confirmed causes do not fully explain it. */
  status: 'triggers' | 'explained' | 'inconclusive';
  causes: ConfirmedCause<Part>[];
}

/** A step is a sequential probability ratio test of a trigger rate of 0.9 against 0.2. */
const HIT_WEIGHT = Math.log(0.9 / 0.2);
const MISS_WEIGHT = Math.log(0.1 / 0.8);
export const BASELINE_RUN_COUNT = 5;
const STEP_LIMITS = {
  baseline: { minRunCount: BASELINE_RUN_COUNT, maxRunCount: 15, threshold: 5 },
  search: { minRunCount: 3, maxRunCount: 11, threshold: 4 },
};
/** The sample sizes at which a confirmation is tested. */
const CONFIRMATION_RUN_COUNTS = [6, 10, 14, 20, 28];
const PART_ALPHA = 0.005;
const ALONE_ALPHA = 0.016;
const MIN_TRIGGER_RATE_GAP = 0.2;
/** The search ends after this many candidates that new runs did not confirm. */
const MAX_REJECTION_COUNT = 3;
const MAX_CAUSE_COUNT = 4;

/** The upper bound on the runs of a search among `partCount` parts. */
export function computeMaxRunCount(partCount: number): number {
  const searchStepCount = Math.ceil(Math.log2(partCount || 1)) + 2;
  const runsPerCandidate =
    STEP_LIMITS.baseline.maxRunCount +
    searchStepCount * STEP_LIMITS.search.maxRunCount +
    2 * Math.max(...CONFIRMATION_RUN_COUNTS);
  return (Math.min(partCount + 1, MAX_CAUSE_COUNT) + MAX_REJECTION_COUNT - 1) * runsPerCandidate;
}

/** The runs of a search that finds one cause among `partCount` parts, if the runs of each step agree. */
export function computeTypicalRunCount(partCount: number): number {
  const searchStepCount = Math.ceil(Math.log2(partCount || 1)) + 1;
  return (
    2 * STEP_LIMITS.baseline.minRunCount +
    searchStepCount * STEP_LIMITS.search.minRunCount +
    2 * Math.min(...CONFIRMATION_RUN_COUNTS)
  );
}

function createMeasurement<Part>(phase: Measurement<Part>['phase'], removedParts: Part[]): Measurement<Part> {
  return { phase, removedParts, hits: [] };
}

class CauseSearch<Part> {
  readonly #request: SearchRequest<Part>;
  readonly #causes: ConfirmedCause<Part>[] = [];

  constructor(request: SearchRequest<Part>) {
    this.#request = request;
  }

  async execute(): Promise<SearchResult<Part>> {
    const causes = this.#causes;
    let rejectionCount = 0;
    while (rejectionCount < MAX_REJECTION_COUNT && causes.length < MAX_CAUSE_COUNT) {
      const causeParts = causes.flatMap(({ part }) => (part === undefined ? [] : [part]));
      if (await this.#testTriggering('baseline', causeParts))
        return { status: causes.length > 0 ? 'explained' : rejectionCount > 0 ? 'inconclusive' : 'triggers', causes };
      const cause = await this.#findCause(causeParts);
      if (!cause) {
        rejectionCount += 1;
        continue;
      }
      causes.push(cause);
      this.#request.onCause?.(cause);
      if (cause.part === undefined) return { status: 'explained', causes };
    }
    return { status: 'inconclusive', causes };
  }

  /** Bisects for the shortest prefix of the remaining parts with which the skill fails. Its last part is the candidate. */
  async #findCause(causeParts: Part[]): Promise<ConfirmedCause<Part> | undefined> {
    const remainingParts = this.#request.parts.filter((part) => !causeParts.includes(part));
    const suspects = remainingParts.filter((part) => this.#request.isSuspect?.(part));
    const parts = [...remainingParts.filter((part) => !suspects.includes(part)), ...suspects];
    const listRemoved = (prefixLength: number) => [...causeParts, ...parts.slice(prefixLength)];
    let passingLength: number | undefined;
    let failingLength = parts.length;
    const testPrefix = async (length: number) => {
      if (await this.#testTriggering('search', listRemoved(length))) passingLength = length;
      else failingLength = length;
    };

    if (suspects.length > 0) await testPrefix(parts.length - suspects.length);
    if (passingLength === undefined && failingLength > 0) await testPrefix(0);
    if (passingLength === undefined) return this.#confirmFailureAlone(listRemoved(0));
    while (failingLength - passingLength > 1) await testPrefix(Math.floor((passingLength + failingLength) / 2));
    return this.#confirmPart(parts[passingLength] as Part, listRemoved(failingLength));
  }

  async #testTriggering(phase: keyof typeof STEP_LIMITS, removedParts: Part[]): Promise<boolean> {
    const { minRunCount, maxRunCount, threshold } = STEP_LIMITS[phase];
    const measurement = createMeasurement(phase, removedParts);
    for (let runCount = minRunCount; ; runCount += 2) {
      const hitCount = await this.#extend(measurement, runCount);
      const logLikelihoodRatio = hitCount * HIT_WEIGHT + (runCount - hitCount) * MISS_WEIGHT;
      if (Math.abs(logLikelihoodRatio) >= threshold || runCount >= maxRunCount) return logLikelihoodRatio > 0;
    }
  }

  /** The runs that selected a candidate are biased toward it, so it is tested on new runs only. */
  async #confirmPart(part: Part, removedParts: Part[]): Promise<ConfirmedCause<Part> | undefined> {
    const withPart = createMeasurement('confirmation', removedParts);
    const withoutPart = createMeasurement('confirmation', [...removedParts, part]);
    for (const runCount of CONFIRMATION_RUN_COUNTS) {
      const [withCount, withoutCount] = await awaitAll([
        this.#extend(withPart, runCount),
        this.#extend(withoutPart, runCount),
      ]);
      if (computeFisherPValue(withoutCount, withCount, runCount) <= PART_ALPHA) return { part, withPart, withoutPart };
      if ((withoutCount - withCount) / runCount < MIN_TRIGGER_RATE_GAP) break;
    }
    return undefined;
  }

  async #confirmFailureAlone(removedParts: Part[]): Promise<ConfirmedCause<Part> | undefined> {
    const withPart = createMeasurement('confirmation', removedParts);
    for (const runCount of CONFIRMATION_RUN_COUNTS) {
      const hitCount = await this.#extend(withPart, runCount);
      if (computeBinomialPValue(hitCount, runCount) <= ALONE_ALPHA) return { withPart };
      if (hitCount / runCount >= 0.5) break;
    }
    return undefined;
  }

  /** Adds runs until `measurement` has `runCount`, and returns its number of hits. */
  async #extend(measurement: Measurement<Part>, runCount: number): Promise<number> {
    const { hits } = measurement;
    hits.push(...(await this.#request.sample(measurement, runCount - hits.length)));
    return countTrue(hits);
  }
}

/** Removes each confirmed cause and searches again, until the skill triggers. */
export function searchCauses<Part>(request: SearchRequest<Part>): Promise<SearchResult<Part>> {
  return new CauseSearch(request).execute();
}
