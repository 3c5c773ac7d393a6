import type { PriorMessage } from '../../formats/eval-case.ts';
import type { HostAdapter, HostContext, HostProcess, Login, Preflight } from '../../runner/host.ts';
import type { ModelChoice } from '../../runner/run-spec.ts';
import type { Skill } from '../../skills/skill.ts';
import type { JsonLineProcess, SpawnOptions } from './json-line-process.ts';
import type { Env } from './variables.ts';
import type { ModelRequest, WireProtocol } from './wire-protocol.ts';
import type { Workspace } from './workspace.ts';

type DerivedMember = 'connect' | 'getFixturePolicy' | 'findInstructionFiles' | 'findProjectInstructionFile';

/** What is particular to a host that reads `.agents/skills`. `createHostAdapter` turns it into a `HostAdapter`. */
export interface HostDefinition extends Omit<HostAdapter, DerivedMember> {
  explainEntry: NonNullable<HostAdapter['explainEntry']>;
  /**
   * The files and directories that configure the host in a project, such as `.codex`. At any depth, they are omitted
   * from a fixture and refused in the `files` of a row. `.agents` and the configuration of Claude Code are implied.
   */
  configurationPaths: string[];
  /** The names of the instruction files, by precedence. `--instructions` extends the first that exists. */
  instructionFileNames: [string, ...string[]];
  /** The host's limit for one description, in characters. */
  maxEntryLength?: number;
  protocol: WireProtocol;
  /** Reads the user's login, provider and model, and none of their other configuration. Sends nothing to a model. */
  openConnection(context: ConnectionContext): HostConnection | Promise<HostConnection>;
  /** Returns why the host cannot measure `query`, for example because it would run a command. */
  findQueryProblem?(query: string, workspace: Workspace): string | undefined;
  /** Returns further files that affect the listing, by their path relative to the directory of the entry. */
  readEntryFiles?(skill: Skill): Record<string, string>;
}

export interface ConnectionContext extends HostContext {
  /** The user's variables. With `simulation`, only system variables and an empty home directory. */
  env: Env;
  /** The address of the simulated model. */
  simulationUrl?: string;
}

export interface HostConnection extends Partial<AsyncDisposable> {
  /** Ignored with `simulation`. */
  login?: Login;
  /** See `AgentHost.isCostUnreported`. */
  isCostUnreported?: boolean;
  /** Selects the cache file: the provider, the endpoint and the login type. Contains no key, so that rotating one keeps the cache. */
  identity: unknown;
  /** Redacted from all output, in addition to the values of variables whose names denote a secret. */
  secrets?: string[];
  /** Variables for every process, including the version check and the preflight. Contains no credential. */
  env?: Env;
  /** Set if the host lists no descriptions with these `hostOptions`. */
  omittedDescriptions?: Preflight['omittedDescriptions'];
  /** Sends nothing to the model before `streamEvents` is called. */
  startProcess(request: ProcessRequest): HostProcess | Promise<HostProcess>;
}

/** One prompt for one process. An undefined `model` or `effort` selects the user's own. */
export interface ProcessRequest extends ModelChoice {
  /** The preflight must send the request of a run. `generation` needs neither tools nor skills. */
  purpose: 'run' | 'preflight' | 'generation';
  prompt: string;
  priorMessages: PriorMessage[];
  /** Shared with concurrent processes, so nothing may write to it unless `allowsEdits` is set. */
  workspace: Workspace;
  /** Set by `--full-run`. `workspace` is then a private copy. */
  allowsEdits?: boolean;
  /**
   * Set for the preflight and the simulated model. The process must then use this endpoint and a placeholder login. It
   * can have a path, to which the host appends that of its API.
   */
  loopbackUrl?: string;
  /** Set for the preflight. A host that can intercept its own request calls it, instead of sending to `loopbackUrl`. */
  recordRequest?(request: ModelRequest): void;
  /** The model in the recorded request. Set for a run, because some hosts do not report it. */
  resolvedModel?: string;
  /** An empty directory for this process only. It is the default `HOME`, and is removed after the process. */
  homeDirectory: string;
  /** Returns the listed name of the skill that the host calls `name`, or `name` for a skill without an entry. */
  resolveSkillName(name: string): string;
  /** Returns the listed name of the skill whose entry is the file at the absolute `path`. */
  findSkillByPath(path: string): string | undefined;
  /**
   * Starts the executable in the workspace. It inherits only system and network variables and `HostConnection.env`, so
   * credentials belong in `options.env`. The process is terminated when the `HostProcess` is disposed.
   */
  spawn<Line>(args: string[], options?: SpawnOptions): JsonLineProcess<Line>;
}
