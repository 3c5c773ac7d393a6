import { join } from 'node:path';
import type { ForgeAttempt, ForgeResult } from '../../formats/release.ts';
import type { ProgressEvent } from '../../runner/progress.ts';
import { openSession } from '../../session/session.ts';
import { EvaluationStoppedError } from '../../util/errors.ts';
import { toJson, writeFileAtomically } from '../../util/files.ts';
import { createReleaseMetadata, getQualityCaseEngine, openResultsDirectory, writePackage } from '../pack/index.ts';
import type { AttemptResult, DraftRevision } from './attempts.ts';
import { listFailedChecks, repairDraft, verifyDraft, verifyOnHeldOutTests } from './attempts.ts';
import type { ForgeContext } from './context.ts';
import { readForgeInput } from './forge-input.ts';
import { generateSkill } from './generate-skill.ts';
import type { ForgeOptions } from './options.ts';
import type { Draft } from './requests.ts';
import { buildSummary } from './summary.ts';

/** Every verification and every optimization emits a nearly identical plan, so only the first is forwarded. */
function omitRepeatedPlans(onProgress: ForgeOptions['onProgress']) {
  let planCount = 0;
  return (event: ProgressEvent) => {
    if (event.type !== 'plan' || ++planCount === 1) onProgress?.(event);
  };
}

/**
 * Yields each attempt before it is repaired, so that the caller has the finished attempts if a repair is stopped. A
 * repair that passes is yielded only with its held-out verification, which is final: a further repair would select on it.
 */
async function* executeAttempts(context: ForgeContext, draft: Draft): AsyncGenerator<AttemptResult> {
  let revision: DraftRevision | undefined = { attempt: 0, repaired: [], draft };
  const repairedParts: ForgeAttempt['repaired'] = [];
  while (revision) {
    repairedParts.push(...revision.repaired);
    const result = await verifyDraft(context, revision);
    const hasPassed = result.record.verification.status !== 'error' && listFailedChecks(result).length === 0;
    if (hasPassed && repairedParts.length > 0) {
      yield await verifyOnHeldOutTests(context, revision, repairedParts);
      return;
    }
    yield result;
    if (result.record.verification.status !== 'failed' || revision.attempt >= context.options.maxRepairAttempts) return;
    revision = await repairDraft(context, result);
  }
}

/** Generates a skill from a requirement file, repairs it until it passes the release checks, and then archives it. */
export async function forge(userOptions: ForgeOptions): Promise<ForgeResult> {
  const { options, requirement, source, competitors } = readForgeInput(userOptions);

  await using session = await openSession({ ...options, onProgress: omitRepeatedPlans(options.onProgress) });
  const engine = getQualityCaseEngine(session);
  const resultsDirectory = openResultsDirectory(options, requirement.name, 'forge');
  writeFileAtomically(join(resultsDirectory, 'requirement.yaml'), source);
  const attempts: AttemptResult[] = [];
  let stopReason: string | undefined;
  try {
    const { draft, ...generated } = await generateSkill(session, requirement, competitors, resultsDirectory, options);
    const context = { session, engine, options, requirement, competitors, resultsDirectory, ...generated };
    for await (const attempt of executeAttempts(context, draft)) attempts.push(attempt);
  } catch (error) {
    if (!(error instanceof EvaluationStoppedError)) throw error;
    stopReason = error.message;
  }
  session.signal.throwIfAborted();

  const lastAttempt = attempts.at(-1);
  const result: ForgeResult = {
    format: 'skill-trigger/forge',
    version: 1,
    skill_name: requirement.name,
    skill_version: requirement.version,
    status: stopReason || !lastAttempt ? 'error' : lastAttempt.record.verification.status,
    package: lastAttempt
      ? writePackage(lastAttempt.candidate, lastAttempt.verifiedPackage, resultsDirectory, options)
      : null,
    attempts: attempts.map(({ record }) => record),
    stopped: stopReason,
    ...createReleaseMetadata(session),
  };
  writeFileAtomically(join(resultsDirectory, 'summary.json'), toJson(buildSummary(result)));
  return result;
}
