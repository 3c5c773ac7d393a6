import { setMaxListeners } from 'node:events';
import { existsSync, mkdtempSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import envPaths from 'env-paths';
import type { RunMetadata } from '../formats/evaluation.ts';
import { DEFAULT_HOST_ID } from '../formats/hosts.ts';
import { Budget } from '../runner/budget.ts';
import { ConcurrencyController } from '../runner/concurrency.ts';
import type { RunnerContext } from '../runner/context.ts';
import type { AgentHost, HostAdapter } from '../runner/host.ts';
import { JobExecutor } from '../runner/job-executor.ts';
import type { ProgressEvent } from '../runner/progress.ts';
import { RunCache } from '../runner/run-cache.ts';
import type { ModelChoice } from '../runner/run-spec.ts';
import { isDirectory } from '../util/files.ts';
import { readHeadCommit } from '../util/git.ts';
import { createTemporaryDirectory, removeStaleTemporaryDirectories } from '../util/temporary-directory.ts';
import { formatHostOptions, type SelectedHost, selectHosts, validateCapabilities } from './host-selection.ts';
import type { ResolvedSessionOptions, SessionOptions, SkillSelectionOptions } from './options.ts';

/** The default of `--max-runs` for a host that reports no cost. */
const MAX_RUNS_WITHOUT_COST = 1000;

/** What all jobs of one command share. Disposal terminates every process and removes every workspace. */
export interface Session extends RunnerContext, AsyncDisposable {
  readonly options: ResolvedSessionOptions;
  readonly temporaryDirectory: string;
  /** The commit of the repository that contains the skills. */
  readonly commit: string | undefined;
  readonly notes: string[];
  /** Adds a note to the result and emits it, once for each distinct message. */
  addNote(message: string): void;
  /** Identifies the host in results. It names the default host only in a command that measures several. */
  readonly hostMetadata: Pick<RunMetadata, 'host' | 'host_options'>;
  /** Connects a further host until the end of the session. */
  connectHost(selectedHost: SelectedHost, choice: ModelChoice): Promise<AgentHost>;
}

export function getCacheDirectory({ cacheDir }: Pick<SessionOptions, 'cacheDir'>): string {
  return cacheDir ?? envPaths('skill-trigger', { suffix: '' }).cache;
}

/** The working directory is included, because the plain host would take its endpoint from there. */
function listContentPaths(options: ResolvedSessionOptions & SkillSelectionOptions & { input?: string }): string[] {
  const { skillPath, evalSet, with: competitorPaths, fixture, input } = options;
  return [process.cwd(), skillPath, evalSet, competitorPaths, fixture, input]
    .flat()
    .filter((path) => typeof path === 'string');
}

async function readSkillCommit({ skillPath = '.' }: { skillPath?: string | string[] }): Promise<string | undefined> {
  const path = [skillPath].flat().find(existsSync);
  return path && readHeadCommit(isDirectory(path) ? resolve(path) : dirname(resolve(path)));
}

function createBudget(adapters: HostAdapter[], options: ResolvedSessionOptions, addNote: Session['addNote']): Budget {
  const names = adapters.filter(({ reportsCost }) => !reportsCost).map(({ displayName }) => displayName);
  if (names.length === 0) return new Budget(options);
  const { maxRuns = MAX_RUNS_WITHOUT_COST } = options;
  if (options.maxRuns === undefined)
    addNote(
      `${new Intl.ListFormat('en').format(names)} ${names.length > 1 ? 'report' : 'reports'} no cost, so --max-runs defaults to ${maxRuns}.`,
    );
  return new Budget({ ...options, maxRuns, isCostUnreported: true });
}

/** The sessions of one command, one for each host. They share the limits, the notes and the job executor. */
export interface SessionGroup extends AsyncDisposable {
  readonly sessions: [Session, ...Session[]];
}

export async function openSession(options: ResolvedSessionOptions): Promise<Session> {
  return (await openSessions([options])).sessions[0];
}

/** Each element of `optionsByHost` has another `host`. The limits and the output of the first apply to all. */
export async function openSessions(optionsByHost: ResolvedSessionOptions[]): Promise<SessionGroup> {
  const [options] = optionsByHost as [ResolvedSessionOptions];
  options.signal?.throwIfAborted();
  const controller = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, controller.signal]) : controller.signal;
  setMaxListeners(0, signal);

  const notes: string[] = [];
  const emitEvent = (event: ProgressEvent) => options.onProgress?.(event);
  const addNote = (message: string) => {
    if (notes.includes(message)) return;
    notes.push(message);
    emitEvent({ type: 'note', message });
  };
  const [selectedHosts, commit] = await Promise.all([
    selectHosts(
      optionsByHost.map(({ host }) => host),
      options,
    ),
    readSkillCommit(options as SkillSelectionOptions),
  ]);
  const getOptions = (index: number) => optionsByHost[index] as ResolvedSessionOptions;
  for (const [index, { adapter }] of selectedHosts.entries()) validateCapabilities(adapter, getOptions(index));

  // Resources are disposed in reverse order: the processes end before the hosts and the directory are removed.
  await using resources = new AsyncDisposableStack();
  resources.defer(() => removeStaleTemporaryDirectories().catch(() => {}));
  const temporaryDirectory = resources.use(createTemporaryDirectory()).path;
  const connections = resources.use(new AsyncDisposableStack());
  const { seed, offline: isSimulated = false } = options;
  const hosts: AgentHost[] = [];
  async function connectHost(
    { adapter, ...selection }: SelectedHost,
    { model, models, effort }: ModelChoice & { models?: string[] },
  ) {
    const host = await adapter.connect({
      ...{ ...selection, model, models, effort, signal, addNote },
      temporaryDirectory: hosts.length === 0 ? temporaryDirectory : mkdtempSync(join(temporaryDirectory, adapter.id)),
      simulation: isSimulated ? { seed } : undefined,
      contentPaths: listContentPaths(options),
      allowsProjectSettings: options.projectSettings,
    });
    hosts.push(connections.use(host));
    if (host.login?.warning) addNote(host.login.warning);
    return host;
  }
  for (const [index, selectedHost] of selectedHosts.entries()) await connectHost(selectedHost, getOptions(index));

  const adapters = selectedHosts.map(({ adapter }, index) =>
    hosts[index]?.isCostUnreported ? { ...adapter, reportsCost: false } : adapter,
  );
  const budget = createBudget(adapters, options, addNote);
  const cache = new RunCache(getCacheDirectory(options), options.fresh ?? false, addNote);
  const processMemoryMegabytes = Math.max(...adapters.map((adapter) => adapter.processMemoryMegabytes));
  const executor = new JobExecutor({
    cache,
    budget,
    concurrency: new ConcurrencyController(options.numWorkers, processMemoryMegabytes),
    signal,
    abort: (error) => controller.abort(error),
    redactSecrets: (text) => hosts.reduce((redactedText, host) => host.redactSecrets(redactedText), text),
    emitEvent,
  });
  resources.defer(async () => {
    controller.abort();
    await executor.waitUntilIdle();
    cache.removeExpiredFiles();
  });

  const ownedResources = resources.move();
  const disposable = { [Symbol.asyncDispose]: () => ownedResources.disposeAsync() };
  const sessions = selectedHosts.map(
    ({ adapter, hostOptions }, index): Session => ({
      ...{ executor, budget, signal, isSimulated, temporaryDirectory, notes, addNote, emitEvent, commit, connectHost },
      adapter: adapters[index] ?? adapter,
      ...{ host: hosts[index] as AgentHost, options: getOptions(index), ...disposable },
      hostMetadata: {
        ...((adapters.length > 1 || adapter.id !== DEFAULT_HOST_ID) && { host: adapter.id }),
        ...(Object.keys(hostOptions).length > 0 && { host_options: formatHostOptions(hostOptions) }),
      },
    }),
  );
  return { sessions: sessions as SessionGroup['sessions'], ...disposable };
}
