import type { ServerResponse } from 'node:http';
import { resolve } from 'node:path';
import { startLoopbackServer } from '../shared/loopback-server.ts';
import { isReadOnlyBashCommand } from '../shared/read-only/bash.ts';
import { isNetworkPath, isReadableGlob, isReadableInput, type ReadScope } from '../shared/read-only/paths.ts';
import { isReadOnlyPowerShellCommand } from '../shared/read-only/powershell.ts';
import { findWriteProblem } from '../shared/writable-paths.ts';

interface HookInput {
  toolName?: string;
  toolArgs?: Record<string, unknown>;
}

export interface GuardOptions {
  workspaceDirectory: string;
  /** The CLI saves a long tool result here, and tells the model to read it. */
  outputDirectory: string;
  /** Set only if `workspaceDirectory` is a private copy for this run. */
  allowsEdits?: boolean;
  /** Leaves the hook of the prompt unanswered, so that no model request is sent. */
  blocksPrompt?: boolean;
}

type ToolCheck = (input: Record<string, unknown>, scope: ReadScope) => boolean;

/** The CLI runs the tool when its hook times out, so the timeout must exceed that of any run. */
const HOOK_TIMEOUT_SECONDS = 7 * 24 * 3600;
const PATCH_PATH = /^\s*\*\*\* (?:\w+ File|Move to):(.*)/gm;
const DENIAL = {
  permissionDecision: 'deny',
  permissionDecisionReason: 'Permission denied. Try an alternative that does not require this permission.',
};

const listSearchPaths = ({ paths, path }: Record<string, unknown>) => [paths ?? '.', path ?? []].flat();
const isReadableSearch: ToolCheck = (input, scope) =>
  listSearchPaths(input).every((path) => isReadableInput(path, scope));

function createShellCheck(isReadOnly: (command: string, scope: ReadScope) => boolean): ToolCheck {
  return ({ command, mode, detach }, scope) =>
    typeof command === 'string' && mode !== 'async' && !detach && isReadOnly(command, scope);
}

const TOOL_CHECKS = new Map<string, ToolCheck>([
  // An entry has an inert body.
  ['skill', () => true],
  ['view', ({ path }, scope) => isReadableInput(path, scope)],
  ['grep', isReadableSearch],
  ['rg', isReadableSearch],
  [
    'glob',
    (input, scope) => listSearchPaths(input).every((path) => isReadableGlob({ path, pattern: input.pattern }, scope)),
  ],
  ['bash', createShellCheck(isReadOnlyBashCommand)],
  ['powershell', createShellCheck(isReadOnlyPowerShellCommand)],
]);

function listWrittenPaths({ toolName, toolArgs }: HookInput): unknown[] {
  if (toolName === 'create' || toolName === 'edit') return [toolArgs?.path];
  if (toolName !== 'apply_patch') return [];
  const patch = typeof toolArgs === 'string' ? toolArgs : Object.values(toolArgs ?? {}).join('\n');
  return [...patch.matchAll(PATCH_PATH)].map(([, path]) => path?.trim());
}

function isAllowedEdit(input: HookInput, directory: string): boolean {
  const isWritable = (path: unknown) =>
    typeof path === 'string' &&
    !/^[~\s]|\s$/.test(path) &&
    !isNetworkPath(path) &&
    !findWriteProblem(resolve(directory, path), directory);
  const paths = listWrittenPaths(input);
  return paths.length > 0 && paths.every(isWritable);
}

/** Returns the response of the hook. That of a read grants nothing, so the CLI's own checks still apply. */
export function authorizeToolCall(input: HookInput, options: GuardOptions): object {
  const { workspaceDirectory, outputDirectory, allowsEdits } = options;
  if (allowsEdits && isAllowedEdit(input, workspaceDirectory)) return { permissionDecision: 'allow' };
  const scope = {
    readableDirectories: [workspaceDirectory, outputDirectory],
    workingDirectories: [workspaceDirectory],
  };
  return TOOL_CHECKS.get(input.toolName ?? '')?.(input.toolArgs ?? {}, scope) ? {} : DENIAL;
}

export interface Guard extends Disposable {
  /** The content of a file in `$COPILOT_HOME/hooks`. */
  hooksFile: object;
  /** Whether the CLI has called the hook for its prompt. A managed policy can disable hooks. */
  isActive(): boolean;
  /** Answers the next `count` tool calls. Until then, they block the run. */
  releaseToolCalls(count: number): void;
}

/** Serves the hooks of one process. If this process dies, no tool runs. */
export async function startGuard(options: GuardOptions): Promise<Guard> {
  const pendingResponses: (() => void)[] = [];
  let permitCount = 0;
  let isActive = false;

  function sendPendingResponses(): void {
    for (; permitCount > 0 && pendingResponses.length > 0; permitCount--) pendingResponses.shift()?.();
  }

  function handleHook(input: HookInput, response: ServerResponse): void {
    if (response.req.url === '/userPromptSubmitted') {
      isActive = true;
      if (!options.blocksPrompt) response.end('{}');
      return;
    }
    const body = JSON.stringify(authorizeToolCall(input, options));
    pendingResponses.push(() => response.end(body));
    sendPendingResponses();
  }

  const server = await startLoopbackServer(/^\/\w+$/, handleHook);
  const createHooks = (name: string) => [
    { type: 'http', url: `${server.url}/${name}`, timeoutSec: HOOK_TIMEOUT_SECONDS },
  ];
  return {
    hooksFile: {
      version: 1,
      hooks: { userPromptSubmitted: createHooks('userPromptSubmitted'), preToolUse: createHooks('preToolUse') },
    },
    isActive: () => isActive,
    releaseToolCalls(count) {
      permitCount = count;
      sendPendingResponses();
    },
    [Symbol.dispose]: server.close,
  };
}
