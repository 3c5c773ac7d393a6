export { writePackage } from './archive.ts';
export { type ReleaseCandidate, readCandidate } from './candidate.ts';
export { MANIFEST_FILE, thresholdsShape, toolTypeSchema, versionSchema } from './manifest.ts';
export { DEFAULT_THRESHOLDS, type PackOptions, type ReleaseEvent } from './options.ts';
export { createReleaseMetadata, openResultsDirectory, pack, planPack } from './pack.ts';
export { GRADER_NAMES } from './release-checks.ts';
export { findAbsoluteClaim } from './static-checks.ts';
export { getQualityCaseEngine, type VerifiedPackage, verifyCandidate } from './verify.ts';
