export { readLoopInput } from './loop-input.ts';
export { resolveLoopOptions } from './loop-selection.ts';
export { type LoopEvent, RUN_LOOP_OPTIONS, type RunLoopOptions } from './options.ts';
export { planLoop, prepareLoop, runLoop } from './run-loop.ts';
