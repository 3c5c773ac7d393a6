export { check, planCheck } from './check.ts';
export type { CheckOptions } from './options.ts';
export { applyClassification } from './retest.ts';
export { getCheckStatus, markHalvedRecall, sortFindings } from './status.ts';
