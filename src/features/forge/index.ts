export { forge } from './forge.ts';
export type { ForgeOptions } from './options.ts';
export { planForge } from './plan-forge.ts';
