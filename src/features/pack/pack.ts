import type { RunPlan } from '../../formats/evaluation.ts';
import type { PackResult } from '../../formats/release.ts';
import { createResultsDirectory } from '../../results/results-directory.ts';
import type { Session } from '../../session/session.ts';
import { openSession } from '../../session/session.ts';
import { resolveOptions } from '../../util/resolve-options.ts';
import { VERSION } from '../../util/version.ts';
import { validateOutputDirectory, writePackage } from './archive.ts';
import { readCandidate } from './candidate.ts';
import type { PackOptions, ResolvedPackOptions } from './options.ts';
import { PACK_OPTIONS } from './options.ts';
import { planVerification, verifyCandidate } from './verify.ts';

/** Creates the results directory of one command, and reports it in a `folder` event before any run starts. */
export function openResultsDirectory(
  options: Pick<ResolvedPackOptions, 'outDir' | 'resultsDir' | 'onProgress'>,
  skillName: string,
  command: 'pack' | 'forge',
): string {
  if (options.outDir !== undefined) validateOutputDirectory(options.outDir);
  const resultsDirectory = createResultsDirectory(options.resultsDir, skillName, command);
  options.onProgress?.({ type: 'folder', dir: resultsDirectory });
  return resultsDirectory;
}

export function createReleaseMetadata({ isSimulated, budget, notes }: Session) {
  return { simulated: isSimulated, tool_version: VERSION, date: new Date().toISOString(), spend: budget.usage, notes };
}

/** Runs the release checks on a skill, and archives it if they pass. Does not modify the skill's directory. */
export async function pack(userOptions: PackOptions = {}): Promise<PackResult> {
  const options = resolveOptions(PACK_OPTIONS, userOptions);
  const candidate = readCandidate(options);
  await using session = await openSession(options);
  const resultsDirectory = openResultsDirectory(options, candidate.skill.directoryName, 'pack');
  const verifiedPackage = await verifyCandidate(session, candidate, options);
  session.signal.throwIfAborted();
  const { verification } = verifiedPackage;
  return {
    format: 'skill-trigger/pack',
    version: 1,
    skill_name: candidate.skill.directoryName,
    skill_version: candidate.version,
    status: verification.status,
    package: writePackage(candidate, verifiedPackage, resultsDirectory, options),
    verification,
    ...createReleaseMetadata(session),
  };
}

/** Runs the static checks, and returns the upper bound on the runs and cost of `pack`. Consumes no tokens. */
export async function planPack(userOptions: PackOptions = {}): Promise<RunPlan> {
  const options = resolveOptions(PACK_OPTIONS, userOptions);
  const candidate = readCandidate(options);
  await using session = await openSession(options);
  return await planVerification(session, candidate, options);
}
