export { curate } from './curate.ts';
export type { CurateOptions, RestoreOptions } from './options.ts';
export { restoreSkills } from './restore.ts';
