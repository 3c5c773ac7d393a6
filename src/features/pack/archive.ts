import { accessSync, constants, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { PackResult, ReleaseCheck } from '../../formats/release.ts';
import { renderPackageReport } from '../../reporters/markdown/release.ts';
import { UserError } from '../../util/errors.ts';
import type { FileTree } from '../../util/file-tree.ts';
import { createFileTree, hashFiles, prefixPaths } from '../../util/file-tree.ts';
import { toDisplayPath } from '../../util/paths.ts';
import { VERSION } from '../../util/version.ts';
import type { ReleaseCandidate } from './candidate.ts';
import type { PackOptions } from './options.ts';
import { formatPackageName, validatePackageTarget } from './package-target.ts';
import type { VerifiedPackage } from './verify.ts';
import { writeZipArchive } from './zip.ts';

type ArchiveOptions = Pick<PackOptions, 'outDir' | 'force' | 'allowFailedPackage' | 'judgeModel'>;

/** Creates the directory, so that a permission error is reported before any token is consumed. */
export function validateOutputDirectory(outputDirectory: string): void {
  try {
    mkdirSync(outputDirectory, { recursive: true });
    accessSync(outputDirectory, constants.W_OK);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new UserError(
      `${toDisplayPath(outputDirectory)}: a package cannot be written here (${code}). Pass another directory with --out-dir.`,
    );
  }
}

/** An error message can contain the user's paths and endpoints. */
function redactErrorEvidence(check: ReleaseCheck): ReleaseCheck {
  return check.status === 'error' ? { ...check, evidence: 'Could not be measured.' } : check;
}

/** The record is distributed with the skill, so it contains no query, prompt or reply. */
function buildVerificationRecord(
  { skill, version, repairCount = 0 }: ReleaseCandidate,
  { verification, isSimulated: simulated }: VerifiedPackage,
  judgeModel: string | undefined,
): FileTree {
  const { status, thresholds, metrics, triggers, cases, files, cli_version } = verification;
  const checks = verification.checks.map(redactErrorEvidence);
  const caseRuns = cases.flatMap(({ runs }) => runs);
  const metadata = { skill_name: skill.directoryName, skill_version: version, status, simulated, repairs: repairCount };
  const reportFiles = createFileTree({
    'verification/report.md': renderPackageReport(metadata, { ...verification, checks }),
    'verification/metrics.json': {
      format: 'skill-trigger/metrics',
      version: 1,
      simulated,
      metrics,
      triggers: triggers?.summary ?? null,
      cases: cases.map(({ engine, name, runs }) => ({
        engine,
        name,
        runs: runs.length,
        passed: runs.filter(({ passed }) => passed).length,
      })),
    },
  });
  const packageInfo = {
    format: 'skill-trigger/package',
    version: 1,
    ...metadata,
    failed_package: status !== 'passed',
    quality_tested: caseRuns.some(({ passed }) => passed !== null),
    date: new Date().toISOString(),
    tool_version: VERSION,
    cli_version,
    models: {
      triggers: triggers?.stamp.model ?? null,
      quality: [...new Set(caseRuns.flatMap(({ model }) => model ?? []))],
      judge: judgeModel ?? null,
    },
    gate: { thresholds, checks },
    files: [...files, ...hashFiles(reportFiles)],
  };
  return new Map([...reportFiles, ...createFileTree({ 'package-info.json': packageInfo })]);
}

/**
 * Writes the verified files and their record to a zip archive. Returns null for a failed verification, unless
 * `allowFailedPackage` is set. A package that contains a secret is never written.
 */
export function writePackage(
  candidate: ReleaseCandidate,
  verifiedPackage: VerifiedPackage,
  resultsDirectory: string,
  options: ArchiveOptions,
): PackResult['package'] {
  const { outDir: outputDirectory = resultsDirectory, allowFailedPackage, judgeModel } = options;
  const { verification, packageFiles } = verifiedPackage;
  const hasPassed = verification.status === 'passed';
  const hasSecret = verification.problems.some(({ kind }) => kind === 'secret');
  if (!hasPassed && (!allowFailedPackage || hasSecret)) return null;
  if (hasPassed) validatePackageTarget(candidate, packageFiles, options);

  const name = candidate.skill.directoryName;
  const files = new Map([...packageFiles, ...buildVerificationRecord(candidate, verifiedPackage, judgeModel)]);
  const file = join(outputDirectory, formatPackageName(candidate, hasPassed));
  const verifiedHashes = new Map(verification.files.map(({ path, sha256 }) => [`${name}/${path}`, sha256]));
  return { file, sha256: writeZipArchive(file, prefixPaths(`${name}/`, files), verifiedHashes) };
}
