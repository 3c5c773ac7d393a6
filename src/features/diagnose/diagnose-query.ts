import type { DiagnosedQuery, DiagnosisStep } from '../../formats/diagnosis.ts';
import type { EvalCase } from '../../formats/eval-case.ts';
import { pickCase } from '../../formats/eval-case.ts';
import type { Run } from '../../formats/evaluation.ts';
import type { RunLabel } from '../../formats/label.ts';
import { isHit } from '../../formats/label.ts';
import type { QueryRunner } from '../../runner/query-runner.ts';
import { RUN_PURPOSE } from '../../runner/run-spec.ts';
import type { Session } from '../../session/session.ts';
import { countTrue } from '../../statistics/regression-test.ts';
import { awaitAll } from '../../util/promises.ts';
import type { Part } from './parts.ts';
import { describeConfiguration, removeFromCase } from './parts.ts';
import type { ConfirmedCause, Measurement } from './search.ts';
import { searchCauses } from './search.ts';

export interface QueryDiagnosis {
  result: DiagnosedQuery;
  causes: ConfirmedCause<Part>[];
  runsByMeasurement: Map<Measurement<Part>, Run[]>;
  stopReason?: string;
}

/** Returns the runner of the user's configuration without `removedParts`. */
export type RunnerProvider = (removedParts: Part[]) => Promise<QueryRunner>;

/** A limit or an error left a run without an outcome. */
class IncompleteSampleError extends Error {}

export const listOtherSkills = (runs: Run[] = []) => [
  ...new Set(runs.flatMap((run) => (run.outcome === 'miss' ? run.other_skills : []))),
];

export async function diagnoseQuery(
  session: Session,
  query: EvalCase & RunLabel,
  parts: Part[],
  getRunner: RunnerProvider,
): Promise<QueryDiagnosis> {
  const { skill, alternative_skills } = query;
  const label = { skill, should_trigger: true, alternative_skills };
  const runsByMeasurement = new Map<Measurement<Part>, Run[]>();
  const causes: ConfirmedCause<Part>[] = [];
  // No two runs of a query share an index, so no step reuses the cached runs of another, but a rerun reuses all.
  let nextRepeatIndex = 0;

  async function sample(measurement: Measurement<Part>, runCount: number): Promise<boolean[]> {
    const repeatIndexes = Array.from({ length: runCount }, () => nextRepeatIndex++);
    const measuredRuns = runsByMeasurement.getOrInsert(measurement, []);
    const runner = await getRunner(measurement.removedParts);
    const evalCase = removeFromCase(pickCase(query), measurement.removedParts);
    const runs = await awaitAll(
      repeatIndexes.map((repeatIndex) =>
        runner.executeRun({ evalCase, labels: [label], purpose: RUN_PURPOSE.diagnosis, repeatIndex }),
      ),
    );
    measuredRuns.push(...runs.flatMap((run) => (run && run.outcome !== 'error' ? run : [])));
    return runs.map((run) => {
      if (!run) throw new IncompleteSampleError(session.budget.stopReason);
      if (run.outcome === 'error') throw new IncompleteSampleError(`A run failed: ${run.reason}`);
      return isHit(run, label);
    });
  }

  function createStep([{ phase, removedParts }, runs]: [Measurement<Part>, Run[]]): DiagnosisStep {
    return {
      phase,
      label: describeConfiguration(parts, removedParts),
      removed: removedParts.map(({ name }) => name),
      triggers: countTrue(runs.map((run) => isHit(run, label))),
      runs: runs.length,
      other_skills: listOtherSkills(runs),
    };
  }

  const { status, stopReason } = await searchCauses({
    parts,
    sample,
    isSuspect: ({ kind, name }) =>
      kind === 'listing-budget' || listOtherSkills([...runsByMeasurement.values()].flat()).includes(name),
    onCause: (cause) => causes.push(cause),
  }).then(
    (result) => ({ status: result.status, stopReason: undefined }),
    (error: unknown) => {
      if (error instanceof IncompleteSampleError) return { status: 'stopped' as const, stopReason: error.message };
      throw error;
    },
  );
  const steps = [...runsByMeasurement].map(createStep).filter(({ runs }) => runs > 0);
  return { result: { ...pickCase(query), status, steps }, causes, runsByMeasurement, stopReason };
}
