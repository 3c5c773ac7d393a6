import { formatLocation } from '../eval-sets/messages.ts';
import type { EvalQuery } from '../eval-sets/query.ts';
import type { HostId } from '../formats/hosts.ts';
import { DEFAULT_HOST_ID, HOST_IDS, isHostId } from '../formats/hosts.ts';
import type { HostAdapter, HostCapabilities } from '../runner/host.ts';
import { UserError } from '../util/errors.ts';
import { formatList } from '../util/text/format.ts';
import { loadHostAdapter } from './host-registry.ts';
import type { HostOptions } from './options.ts';

/** A host, with the values of `--host-path` and `--host-option` that apply to it. */
export interface SelectedHost {
  adapter: HostAdapter;
  executable: string;
  hostOptions: Record<string, string>;
}

type HostSelectionOptions = Omit<HostOptions, 'host'> & { claudePath?: string };

export function parseHostId(id: string = DEFAULT_HOST_ID): HostId {
  if (isHostId(id)) return id;
  throw new UserError(`--host: ${JSON.stringify(id)} is not a host. Use one of ${HOST_IDS.join(', ')}.`);
}

function splitAssignment(text: string): [name: string, value: string | undefined] {
  const index = text.indexOf('=');
  return index < 0 ? [text, undefined] : [text.slice(0, index), text.slice(index + 1)];
}

/** Returns the distinct ids of `--host`, with `all` expanded. */
export function parseHostIds(texts: string[] = []): HostId[] {
  return [...new Set(texts.flatMap((text) => (text === 'all' ? HOST_IDS : parseHostId(text))))];
}

/** Returns the values of `--model` or `--host-path` for the host `id`. A value without `HOST=` requires that `ids` has one host. */
export function selectHostValues(flag: 'model' | 'host-path', texts: string[], id: HostId, ids: HostId[]): string[] {
  return texts.flatMap((text) => {
    const [prefix, value] = splitAssignment(text);
    if (!value || !isHostId(prefix)) {
      if (ids.length === 1) return text;
      throw new UserError(`--${flag} ${text}: several hosts are selected, so name its host, as in ${id}=${text}.`);
    }
    if (flag === 'model' && !ids.includes(prefix))
      throw new UserError(`--model ${text}: this host is not selected. Add --host ${prefix}.`);
    return prefix === id ? value : [];
  });
}

function parseHostOption(text: string, adapters: HostAdapter[]): [name: string, value: string] {
  const [name, value] = splitAssignment(text);
  const declarations = adapters.flatMap(({ supportedOptions = {} }) => Object.entries(supportedOptions));
  const matches = declarations.filter(([declaredName]) => declaredName === name);
  if (value && matches.length > 0 && matches.every(([, { values }]) => values?.includes(value) ?? true))
    return [name, value];
  const hostNames = formatList(adapters.map(({ displayName }) => displayName));
  const forms = declarations.map(([declaredName, { values }]) => `${declaredName}=${values?.join('|') ?? 'VALUE'}`);
  throw new UserError(
    `--host-option ${text} is not an option of ${hostNames}. ${forms.length > 0 ? `Use ${forms.join(' or ')}.` : 'Remove it, or select its host with --host.'}`,
  );
}

/** Loads the adapter of each distinct id. A `--host-option` applies to each host that declares it, and one must. */
export async function selectHosts(
  hostIds: (string | undefined)[],
  { hostPath = [], hostOption = [], claudePath }: HostSelectionOptions,
): Promise<SelectedHost[]> {
  const ids = [...new Set(hostIds.map((id) => parseHostId(id)))];
  const adapters = await Promise.all(ids.map((id) => loadHostAdapter(id)));
  const assignments = hostOption.map((text) => parseHostOption(text, adapters));
  return adapters.map((adapter) => ({
    adapter,
    executable:
      selectHostValues('host-path', hostPath, adapter.id, ids).at(-1) ??
      (adapter.id === DEFAULT_HOST_ID ? claudePath : undefined) ??
      adapter.installation.executable,
    hostOptions: Object.fromEntries(
      assignments.filter(([name]) => Object.hasOwn(adapter.supportedOptions ?? {}, name)),
    ),
  }));
}

/** The flag of each option that needs the capability of the same name. */
const CAPABILITY_FLAGS = {
  installed: '--installed',
  hooks: '--hooks',
  hookText: '--hook-text',
  instructions: '--instructions',
  fullRun: '--full-run',
  effort: '--effort',
  projectSettings: '--project-settings',
} as const satisfies Partial<Record<keyof HostCapabilities, string>>;

type CapabilityOptions = Partial<Record<keyof typeof CAPABILITY_FLAGS | 'after', unknown>>;

/** Throws for the options that the host cannot apply. */
export function validateCapabilities({ capabilities, displayName }: HostAdapter, options: CapabilityOptions): void {
  const flags: string[] = Object.entries(CAPABILITY_FLAGS).flatMap(([name, flag]) =>
    Reflect.get(options, name) && !Reflect.get(capabilities, name) ? flag : [],
  );
  if (options.after && !capabilities.priorMessages) flags.push('--after');
  if (flags.length > 0)
    throw new UserError(
      `${formatList(flags)} cannot be used with ${displayName}. Remove ${flags.length > 1 ? 'them' : 'it'}, or select another host.`,
    );
}

/** Returns the options of a host as they are stored: sorted `NAME=VALUE` texts, or undefined if there is none. */
export function formatHostOptions(hostOptions: SelectedHost['hostOptions']): string[] | undefined {
  const texts = Object.entries(hostOptions).map(([name, value]) => `${name}=${value}`);
  return texts.length > 0 ? texts.sort() : undefined;
}

/** Throws for the first row that needs a capability that the host lacks. */
export function validateRowCapabilities({ capabilities, displayName }: HostAdapter, queries: EvalQuery[]): void {
  for (const query of queries) {
    const content =
      (query.prior_messages?.length && !capabilities.priorMessages && 'earlier messages') ||
      (query.files?.length && !capabilities.caseFiles && 'files');
    if (content)
      throw new UserError(
        `${formatLocation(query)}: a row with ${content} cannot be measured on ${displayName}. Move it to another eval set, or select another host.`,
      );
  }
}
