/** The product name of each host, by the id that `--host` and `stamp.host` use. */
export const HOST_NAMES = {
  'claude-code': 'Claude Code',
  codex: 'Codex',
  gemini: 'Gemini CLI',
  opencode: 'OpenCode',
  copilot: 'Copilot CLI',
} as const;

export type HostId = keyof typeof HOST_NAMES;

export const HOST_IDS = Object.keys(HOST_NAMES) as HostId[];

/** Also the host of a stored result or baseline record that names none. */
export const DEFAULT_HOST_ID = 'claude-code' satisfies HostId;

export const isHostId = (id: string): id is HostId => Object.hasOwn(HOST_NAMES, id);

export const getHostId = ({ host }: { host?: string }): string => host ?? DEFAULT_HOST_ID;

/** A result from a later release can name a host that this one does not know. */
export function getHostName(metadata: { host?: string }): string {
  const id = getHostId(metadata);
  return isHostId(id) ? HOST_NAMES[id] : id;
}

/** Prefixes `model` with the name of the host, if `metadata` names one. */
export function formatHostModel({ host }: { host?: string }, model: string): string {
  return host === undefined ? model : `${getHostName({ host })} ${model}`;
}

export const formatRequestedModel = (stamp: { host?: string; requested_model: string }): string =>
  formatHostModel(stamp, stamp.requested_model);

export const countHosts = (items: { host?: string }[]): number => new Set(items.map(getHostId)).size;

/** Returns the flags that select the host of a measurement again. */
export function listHostFlags({ host, host_options = [] }: { host?: string; host_options?: string[] }): string[] {
  return [...(host ? [`--host=${host}`] : []), ...host_options.map((option) => `--host-option=${option}`)];
}
