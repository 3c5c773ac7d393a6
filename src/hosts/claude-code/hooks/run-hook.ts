import { mkdirSync } from 'node:fs';
import { execa } from 'execa';
import type { Hook } from '../../../runner/hook.ts';
import { omitRepositoryVariables } from '../../../util/git.ts';
import { toDisplayPath } from '../../../util/paths.ts';
import { redactText } from '../../../util/secrets.ts';
import { startWatchdog } from '../../../util/watchdog.ts';
import { type Env, filterKeys } from '../../shared/variables.ts';
import { mergeSetting, readSettingsFiles } from '../configuration/settings-files.ts';
import { isInheritedVariable } from '../connection.ts';
import { getSettingsEnv, readGlobalEnv } from '../settings.ts';
import { getPathVariables } from './variables.ts';

export interface HookInvocation {
  /** The JSON input, with the working directory of the process in `cwd`. */
  input: { cwd: string; session_id?: string } & Record<string, unknown>;
  projectDirectory: string;
  env?: Env;
  signal: AbortSignal;
}

/** The keys of a hook's JSON output that affect a run. */
export interface HookResponse {
  continue?: boolean;
  stopReason?: string;
  decision?: string;
  reason?: string;
  hookSpecificOutput?: {
    permissionDecision?: string;
    permissionDecisionReason?: string;
    updatedInput?: Record<string, unknown>;
    additionalContext?: string;
  };
}

export type HookResult =
  | { status: 'ok'; stdout: string; response: HookResponse }
  | { status: 'blocked'; reason: string }
  /** `problem` completes a sentence whose subject is the hook. */
  | { status: 'failed'; problem: string };

const DEFAULT_TIMEOUT_SECONDS = 60;
const MAX_OUTPUT_MEGABYTES = 10;
const MAX_QUOTED_LENGTH = 500;
/** How long the descendants of a hook may write to its output after it has exited. */
const OUTPUT_TIMEOUT_MS = 250;
const BLOCKING_EXIT_CODE = 2;

/** Returns the start of a sentence that names the file and the command. */
export function describeHook({ file, event, command }: Hook): string {
  return `${toDisplayPath(file)}: the ${event} hook \`${redactText(command)}\``;
}

/** Prepares the output of a hook for the end of a message. */
export function quoteOutput(text: string): string {
  const excerpt = redactText(text.trim()).slice(-MAX_QUOTED_LENGTH);
  return excerpt && ` (${excerpt})`;
}

/** Each command reads its own `Hook` objects, so the settings are read once for each hook and command. */
const baseEnvByHook = new WeakMap<Hook, Env>();

function readBaseEnv(hook: Hook): Env {
  const settingsFiles = readSettingsFiles(hook.projectDirectory);
  const pluginOptions = Object(mergeSetting(settingsFiles, 'pluginConfigs')[hook.plugin?.id ?? '']).options ?? {};
  return {
    ...filterKeys(omitRepositoryVariables(process.env), isInheritedVariable),
    ...readGlobalEnv(process.env),
    ...Object.assign({}, ...settingsFiles.map(({ settings }) => getSettingsEnv(settings))),
    ...Object.fromEntries(
      Object.entries(pluginOptions).map(([name, value]) => [`CLAUDE_PLUGIN_OPTION_${name.toUpperCase()}`, `${value}`]),
    ),
  };
}

function createEnv(hook: Hook, { input, projectDirectory, env }: HookInvocation): Env {
  return {
    ...baseEnvByHook.getOrInsertComputed(hook, readBaseEnv),
    ...getPathVariables(hook, projectDirectory),
    CLAUDECODE: '1',
    CLAUDE_CODE_ENTRYPOINT: 'sdk-cli',
    CLAUDE_CODE_SESSION_ID: input.session_id,
    PWD: input.cwd,
    ...env,
  };
}

/** A hook with `args` runs without a shell. */
function getCommandLine({ definition: { command, args, shell } }: Hook, env: Env): string[] {
  const expandVariables = (text: unknown) =>
    String(text).replace(
      /\$\{(?:(CLAUDE_PROJECT_DIR|CLAUDE_PLUGIN_(?:ROOT|DATA))|user_config\.(\w+))\}/g,
      (match, name, option) => env[name ?? `CLAUDE_PLUGIN_OPTION_${option.toUpperCase()}`] ?? match,
    );
  if (Array.isArray(args)) return [command, ...args].map(expandVariables);
  const isWindows = process.platform === 'win32';
  if (shell === 'powershell')
    return [isWindows ? 'powershell' : 'pwsh', '-NoProfile', '-NonInteractive', '-Command', expandVariables(command)];
  return [isWindows ? (env.CLAUDE_CODE_GIT_BASH_PATH ?? 'bash') : '/bin/sh', '-c', String(command)];
}

function parseOutput(stdout: string): HookResult {
  let response: HookResponse = {};
  try {
    if (/^\{.*\}$/s.test(stdout.trim())) response = JSON.parse(stdout);
  } catch {
    return { status: 'failed', problem: `printed invalid JSON${quoteOutput(stdout)}` };
  }
  if (response.continue === false) return { status: 'blocked', reason: String(response.stopReason ?? '') };
  if (response.decision === 'block') return { status: 'blocked', reason: String(response.reason ?? '') };
  return { status: 'ok', stdout, response };
}

/** Runs a command hook as the CLI does, and then terminates the processes that it left. Rejects only if `signal` aborts. */
export async function runHook(hook: Hook, invocation: HookInvocation): Promise<HookResult> {
  const { input, signal } = invocation;
  signal.throwIfAborted();
  const env = createEnv(hook, invocation);
  if (hook.plugin) mkdirSync(env.CLAUDE_PLUGIN_DATA as string, { recursive: true });
  const timeoutSeconds = Number(hook.definition.timeout) || DEFAULT_TIMEOUT_SECONDS;
  const [executable = '', ...args] = getCommandLine(hook, env);
  const child = execa(executable, args, {
    cwd: input.cwd,
    env,
    extendEnv: false,
    input: `${JSON.stringify(input)}\n`,
    reject: false,
    stripFinalNewline: false,
    maxBuffer: MAX_OUTPUT_MEGABYTES * 2 ** 20,
    timeout: timeoutSeconds * 1000,
    cancelSignal: signal,
    killSignal: 'SIGKILL',
    killDescendants: true,
  });
  startWatchdog(child.nodeChildProcess);
  function terminateDescendants(): void {
    child.kill();
    for (const pipe of child.stdio) pipe?.destroy();
  }
  let timer: NodeJS.Timeout | undefined;
  child.nodeChildProcess.once('exit', () => {
    timer = setTimeout(terminateDescendants, OUTPUT_TIMEOUT_MS);
  });
  const { exitCode, stdout, stderr, timedOut, isMaxBuffer, code, signal: exitSignal } = await child;
  clearTimeout(timer);
  terminateDescendants();
  signal.throwIfAborted();

  if (timedOut) return { status: 'failed', problem: `did not finish within its timeout of ${timeoutSeconds} s` };
  if (isMaxBuffer) return { status: 'failed', problem: `printed more than ${MAX_OUTPUT_MEGABYTES} MB` };
  if (exitCode === 0) return parseOutput(stdout);
  if (exitCode === BLOCKING_EXIT_CODE && hook.event !== 'SessionStart')
    return { status: 'blocked', reason: `[${hook.command}]: ${stderr || 'No stderr output'}` };
  const cause = exitCode === undefined ? (exitSignal ?? code) : `exit code ${exitCode}`;
  return { status: 'failed', problem: `failed with ${cause}${quoteOutput(stderr ?? '')}` };
}
