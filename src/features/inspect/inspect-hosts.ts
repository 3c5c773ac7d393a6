import type { HostEntry, HostInspection, HostListing } from '../../formats/host-inspection.ts';
import { HOST_IDS, type HostId } from '../../formats/hosts.ts';
import type { HostAdapter, Preflight } from '../../runner/host.ts';
import { HostNotInstalledError } from '../../runner/host-installation.ts';
import { createEnvironmentSpec } from '../../session/environment.ts';
import { describeOmittedDescriptions, findHostListingIssues } from '../../session/host-listing.ts';
import {
  formatHostOptions,
  parseHostIds,
  type SelectedHost,
  selectHosts,
  selectHostValues,
} from '../../session/host-selection.ts';
import { SESSION_OPTIONS } from '../../session/options.ts';
import { openSession } from '../../session/session.ts';
import { resolveSkillSelection, type SkillSelection } from '../../session/skill-selection.ts';
import { getKeyLine } from '../../skills/edit-front-matter.ts';
import type { ListingIssue } from '../../skills/listing-issues.ts';
import type { Skill, UnloadedSkill } from '../../skills/skill.ts';
import { UserError } from '../../util/errors.ts';
import { toDisplayPath } from '../../util/paths.ts';
import { awaitAll } from '../../util/promises.ts';
import { resolveOptions } from '../../util/resolve-options.ts';
import { INSPECT_HOSTS_OPTIONS, type InspectHostsOptions } from './options.ts';

const STATUS_BY_ISSUE_KIND: Record<ListingIssue['kind'], HostEntry['status']> = {
  unparsed: 'replaced',
  'no-description': 'replaced',
  'not-at-top': 'replaced',
  'cut-at-hash': 'cut',
  'too-long': 'cut',
  'bare-name': 'name-only',
  hidden: 'dropped',
  'needs-paths': 'dropped',
  shadowed: 'dropped',
};

function classifyEntry(adapter: HostAdapter, preflight: Preflight, skill: Skill): HostEntry {
  const entry = preflight.listing.find(({ name }) => name === skill.listedName);
  const [issue] = findHostListingIssues(adapter, preflight, skill, entry);
  const listed = { skill: skill.listedName, text: entry?.text ?? null };
  if (!issue) return { ...listed, status: preflight.omittedDescriptions ? 'name-only' : 'whole' };
  const status = entry ? STATUS_BY_ISSUE_KIND[issue.kind] : 'dropped';
  // The author has hidden this skill on purpose.
  if (!entry && skill.routing['disable-model-invocation']) return { ...listed, status };
  const ownLine = issue.kind === skill.frontMatterIssue?.kind ? skill.frontMatterIssue.line : undefined;
  const line = issue.line ?? ownLine ?? getKeyLine(skill, issue.key);
  return { ...listed, status, problem: { file: toDisplayPath(skill.file), line, message: issue.message } };
}

function createUnloadedEntry({ listedName, file, problem }: UnloadedSkill): HostEntry {
  const location = { file: toDisplayPath(file), line: 1 };
  return { skill: listedName, status: 'dropped', text: null, problem: { ...location, message: problem } };
}

/** Records the listing with the simulated model, so that no login is needed. The project's files are not copied. */
async function recordListing(
  { adapter, executable, hostOptions }: SelectedHost,
  selection: SkillSelection,
  { model, signal }: Pick<InspectHostsOptions, 'model' | 'signal'>,
): Promise<{ listing: HostListing; notes: string[] }> {
  const host = adapter.id;
  const hostOption = formatHostOptions(hostOptions);
  try {
    const sessionOptions = { host, hostPath: [`${host}=${executable}`], hostOption, model, signal, offline: true };
    await using session = await openSession(resolveOptions(SESSION_OPTIONS, { ...sessionOptions, maxRuns: 0 }));
    const spec = await createEnvironmentSpec(session, { ...selection, fixtureDirectory: undefined });
    const { preflight } = await session.host.prepareEnvironment(spec);
    const { omittedDescriptions, hostVersion: cli_version } = preflight;
    if (omittedDescriptions) session.addNote(describeOmittedDescriptions(adapter, omittedDescriptions.hostOption));
    const entries = [
      ...selection.skills.map((skill) => classifyEntry(adapter, preflight, skill)),
      ...(selection.unloadedSkills ?? []).map(createUnloadedEntry),
    ];
    return {
      listing: { host, status: 'inspected', cli_version, model: preflight.model, host_options: hostOption, entries },
      notes: session.notes,
    };
  } catch (error) {
    signal?.throwIfAborted();
    if (!(error instanceof UserError)) throw error;
    const status = error instanceof HostNotInstalledError ? 'not-installed' : 'error';
    return { listing: { host, status, message: error.message, entries: [] }, notes: [] };
  }
}

/** Returns how each host lists each skill. Needs no login and consumes no tokens. */
export async function inspectHosts(userOptions: InspectHostsOptions = {}): Promise<HostInspection> {
  const options = resolveOptions(INSPECT_HOSTS_OPTIONS, userOptions);
  const hosts: HostId[] = options.hosts?.length ? parseHostIds(options.hosts) : HOST_IDS;
  const requests = (await selectHosts(hosts, options)).map((selectedHost) => {
    const host = selectedHost.adapter.id;
    const selection = resolveSkillSelection({ ...options, host, hosts }, { allowsUnloaded: true });
    const [model] = selectHostValues('model', options.model ? [options.model] : [], host, hosts);
    return { selectedHost, selection, model };
  });
  const records = await awaitAll(
    requests.map(({ selectedHost, selection, model }) =>
      recordListing(selectedHost, selection, { model, signal: options.signal }),
    ),
  );
  const entries = records.flatMap(({ listing }) => listing.entries);
  return {
    format: 'skill-trigger/host-inspection',
    version: 1,
    hosts: records.map(({ listing }) => listing),
    summary: {
      skills: new Set(entries.map(({ skill }) => skill)).size,
      problems: entries.filter(({ problem }) => problem).length,
    },
    notes: [...new Set(records.flatMap(({ notes }) => notes))],
  };
}
