import type { EvalCase } from '../formats/eval-case.ts';
import type { Usage } from '../formats/evaluation.ts';
import type { HostId } from '../formats/hosts.ts';
import type { ListingEntry } from '../skills/listing-entry.ts';
import type { Skill } from '../skills/skill.ts';
import { UserError } from '../util/errors.ts';
import type { RestrictionFinder, RestrictionRequest } from './file-restrictions.ts';
import type { HostConfiguration } from './host-configuration.ts';
import type { HostInstallation } from './host-installation.ts';
import type { QualityCaseEngine } from './quality-cases.ts';
import type { EnvironmentSpec, ModelChoice, RunSpec } from './run-spec.ts';
import type { TranscriptSource } from './transcripts.ts';

export { DEFAULT_HOST_ID, type HostId } from '../formats/hosts.ts';

/** What a host can do. The session refuses an option or a row that needs a missing capability, before any run. */
export interface HostCapabilities {
  /** Each of these is the option of the same name. `installed` and `hooks` also need `HostAdapter.configuration`. */
  installed: boolean;
  hooks: boolean;
  hookText: boolean;
  instructions: boolean;
  fullRun: boolean;
  effort: boolean;
  projectSettings: boolean;
  /** `--after`, and the earlier messages of a row. */
  priorMessages: boolean;
  /** The `files` of a row. */
  caseFiles: boolean;
  /** Whether the model can list and read the workspace before it chooses a skill. If not, each result says so. */
  workspaceReads: boolean;
}

/** A setting of the host that `--host-option NAME=VALUE` may change. It must not weaken the isolation of a run. */
export interface HostOptionDeclaration {
  description: string;
  /** Absent if any text is accepted. */
  values?: readonly string[];
}

/** Why a host does not list a skill as its author wrote it. */
export interface EntryExplanation {
  /** The cause and the remedy. It follows "FILE, line N: ", so it starts in lower case or with the host's name. */
  message: string;
  /** The front-matter key whose line must change. Defaults to `description`. */
  key?: string;
  /** The line of SKILL.md that must change, if it is not that of a key. */
  line?: number;
  /** Whether the budget of the whole listing is the cause. */
  isOverBudget?: boolean;
}

/** The entry point of a directory under `hosts/`. Nothing here uses the user's login. */
export interface HostAdapter {
  readonly id: HostId;
  /** The product name for messages, such as "Claude Code". */
  readonly displayName: string;
  /** Without a reported cost, `--max-cost-usd` cannot stop a command, so `--max-runs` gets a finite default. */
  readonly reportsCost: boolean;
  readonly capabilities: HostCapabilities;
  readonly installation: HostInstallation;
  /** The memory that one more process needs. It bounds the concurrency. */
  readonly processMemoryMegabytes: number;
  readonly supportedOptions?: Readonly<Record<string, HostOptionDeclaration>>;
  /**
   * Explains an entry of `Preflight.listing` that is missing or differs from the description. Returns undefined if it
   * knows no cause, and a general message is then used. `inspect --host` gets the listing from a simulated connection.
   * Absent for Claude Code, whose rules are in `skills/listing-issues.ts`.
   */
  explainEntry?(skill: Skill, entry: ListingEntry | undefined): EntryExplanation | undefined;
  /** Reads the user's login and provider. Throws a `UserError` for an option that the host does not support. */
  connect(context: HostContext): Promise<AgentHost>;
  getFixturePolicy(projectDirectory: string): FixturePolicy;
  /** Selects the files that the host adds to a request by itself. `paths` are relative, with forward slashes. */
  findInstructionFiles(paths: string[], readFile: (path: string) => string): InstructionFiles;
  /** Returns the file that further instructions for the project belong in. It need not exist. */
  findProjectInstructionFile(workingDirectory: string): string;
  /** Optional services. `requireService` throws a `UserError` for a command that needs a missing one. */
  readonly configuration?: HostConfiguration;
  readonly transcripts?: TranscriptSource;
}

/** Instruction files, rules, agents, and the files that they import. */
export interface InstructionFiles {
  sharedPaths: Set<string>;
  /** These belong to one user, even if they are inside the project. */
  localPaths: Set<string>;
}

export interface HostContext extends ModelChoice {
  /** A path, or a name to look up on PATH. */
  executable: string;
  /** The values of a repeatable `--model` that apply to this host. They replace `model`. */
  models?: string[];
  /** The values of `--host-option`, validated against `supportedOptions`. They belong in each fingerprint. */
  hostOptions?: Readonly<Record<string, string>>;
  temporaryDirectory: string;
  /** Terminates every process of the host. */
  signal: AbortSignal;
  /** When set, the host connects to the simulated model instead of the user's provider. */
  simulation?: { seed: number };
  /** The files and directories whose content the command sends. Their projects can set the endpoint and the login. */
  contentPaths?: string[];
  /** The value of `--project-settings`. */
  allowsProjectSettings?: boolean;
  /** Reports a problem that does not end the command. */
  addNote?(message: string): void;
}

/** The account that pays for the runs. Contains no credential. */
export interface Login {
  type: 'subscription' | 'api-key' | 'token' | 'cloud' | 'none';
  /** Such as `anthropic`, `gateway` or `bedrock`. */
  provider: string;
  description: string;
  /** Set if the user probably expects another account to pay. */
  warning?: string;
}

/** Which files of a project are copied into the workspace. */
export interface FixturePolicy {
  /** `path` is relative to the project, with forward slashes. */
  isExcluded(path: string): boolean;
  /** The project's rules that deny the model access to files, in the host's own syntax. */
  denyRules: string[];
  /** Finds the files that the user's own host would not let the model read. */
  createRestrictionFinder(request: RestrictionRequest): RestrictionFinder;
}

/** A host that is connected to a model for the duration of one command. */
export interface AgentHost extends AsyncDisposable {
  /** Absent for the simulated model. */
  readonly login?: Login;
  /** Set if the host has no prices for this login or model. It overrides `HostAdapter.reportsCost`. */
  readonly isCostUnreported?: boolean;
  /** The settings that an administrator imposes, in the host's own format. */
  readonly managedSettings?: Record<string, unknown>;
  /** The events, such as `SessionStart`, whose managed hooks run in every process. They cannot be disabled. */
  readonly managedHookEvents?: string[];
  /** Returns why content from `directory` must not be sent: the host would use another endpoint or login there. */
  findProjectConflict?(directory: string): string | undefined;
  /** Writes the workspace and runs the preflight. Consumes no tokens. */
  prepareEnvironment(spec: EnvironmentSpec): Promise<HostEnvironment>;
  /** Removes the credentials of this connection from text that will be shown or stored. */
  redactSecrets(text: string): string;
  prepareGenerator?(choice: ModelChoice): Promise<StructuredOutputGenerator>;
  readonly qualityCases?: QualityCaseEngine;
}

/** What the host sends to the model, recorded without consuming tokens. */
export interface Preflight {
  hostVersion: string;
  /** The model name with aliases resolved. */
  model: string;
  effort: string | null;
  /** The entry of a skill of the spec has its `listedName` as `name`, even if the host lists it under another name. */
  listing: ListingEntry[];
  /** Set if the host lists no descriptions at all. `hostOption` is the `NAME=VALUE` that makes it list them. */
  omittedDescriptions?: { hostOption: string };
  /** The host's limit for the text of one entry, in characters. The listing's budget can truncate a shorter text too. */
  maxEntryLength?: number;
  /** The names that a query can invoke with a slash. */
  commands: string[];
  /** The cost of the recorded request without the prompt cache, plus a short response. */
  estimatedRunCostUsd: number;
  /** The share of `estimatedRunCostUsd` that the first run of a case, and a repeat, cost with a warm prompt cache. */
  cachedCostRatios?: { newCase: number; repeat: number };
  /** The characters of the recorded request. Earlier messages increase the estimate in proportion. */
  requestLength?: number;
}

/** A workspace with a recorded listing, for one model. All runs with the same `EnvironmentSpec` share it. */
export interface HostEnvironment {
  readonly spec: EnvironmentSpec;
  readonly preflight: Preflight;
  /** Returns why the case cannot be measured, for example because it is a slash command. */
  findCaseProblem(evalCase: EvalCase): string | undefined;
  /**
   * Hashes every input of a run other than the case, its purpose and its repeat index. Selects the cache file.
   * Undefined until `prepareCase` has finished, if the preparation yields an input, such as the output of a hook.
   */
  getFingerprint(evalCase: EvalCase): string | undefined;
  /** Creates what the runs of a case share, at most once. May run the user's code. Consumes no tokens. */
  prepareCase(evalCase: EvalCase): Promise<unknown>;
  /** Names the cacheable prefixes of the request, longest first. */
  getPromptCacheKeys(evalCase: EvalCase): string[];
  /** Prepares the case, and may spawn the process early. Sends nothing to the model. */
  startProcess(run: RunSpec): Promise<HostProcess>;
}

/** Requests a value that matches a JSON schema from a model that has no tools. */
export interface StructuredOutputGenerator {
  readonly model: string;
  /** Hashes every input of a request other than its prompt and schema. Selects the cache file. */
  getFingerprint(role: string): string;
  startProcess(prompt: string, jsonSchema: string): Promise<HostProcess>;
}

/** One prompt in one process. Disposal terminates the process. */
export interface HostProcess extends AsyncDisposable {
  /** Sends the prompt. A tool runs only after the consumer has requested the event that follows its `tool-call`. */
  streamEvents(): AsyncIterable<HostEvent>;
  /** Prevents further tool calls and model requests. The stream then reports its usage and ends. Idempotent. */
  interrupt(): void;
}

export type ToolAccess = 'write' | 'other';

/** The adapter classifies events, and `TriggerDetector` decides outcomes, so that scores are comparable between hosts. */
export type HostEvent =
  /** Repeated with the same `turn` when the host retries a request: the incomplete text is then discarded. */
  | { type: 'message-start'; turn: number; model: string }
  | { type: 'text-delta'; text: string }
  /** A complete text block. It replaces the preceding `text-delta` events. */
  | { type: 'text'; text: string }
  /** Follows the last block of a complete message, before the next request. It may be repeated. */
  | { type: 'message-end' }
  /** Thinking or partial tool input. It only resets the idle timeout. */
  | { type: 'heartbeat' }
  /** The model has named a tool, and its input is still streaming. Optional. */
  | { type: 'tool-start'; toolName: string; access: ToolAccess }
  /** `detail` is the command, path or skill name, with the workspace directory replaced by `.`. */
  | { type: 'tool-call'; toolName: string; access: ToolAccess; detail: string }
  | { type: 'tool-result'; text: string; status: 'ok' | 'file-not-found' | 'empty' }
  /** Follows its `tool-call`. `skillName` has aliases resolved. `path` is set when the model read the skill's file. */
  | { type: 'skill-activation'; skillName: string; path?: string }
  | { type: 'structured-output'; value: unknown }
  /** The provider asks for fewer concurrent requests, and with `retryAfterMs` for none during that time. */
  | { type: 'throttled'; retryAfterMs?: number }
  | { type: 'near-quota'; message: string }
  /** An error that is not retryable, such as a rejected login, aborts the command. */
  | { type: 'error'; isRetryable: boolean; message: string }
  | { type: 'end'; reason: 'completed' | 'max-turns'; turn: number }
  | { type: 'usage'; usage: Usage };

/** Returns an optional service of a host. `purpose` completes the sentence "The host does not support …". */
export function requireService<Service>(adapter: HostAdapter, service: Service | undefined, purpose: string): Service {
  if (service === undefined) throw new UserError(`${adapter.displayName} does not support ${purpose}.`);
  return service;
}
