export { inspect } from './inspect.ts';
export { inspectHosts } from './inspect-hosts.ts';
export type { InspectHostsOptions, InspectOptions } from './options.ts';
