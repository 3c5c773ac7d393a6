import { existsSync, mkdirSync, mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Preflight } from '../../../runner/host.ts';
import type { ListingCapture, ListingRequest } from '../../../runner/host-configuration.ts';
import type { FileTree } from '../../../util/file-tree.ts';
import { createFileTree, createTreeFile, writeFileTree } from '../../../util/file-tree.ts';
import { awaitAll } from '../../../util/promises.ts';
import { createTemporaryDirectory } from '../../../util/temporary-directory.ts';
import { createIsolatedLaunch, type LaunchContext } from '../launch.ts';
import { readRequestState } from '../login.ts';
import { createOfflineConnection } from '../loopback.ts';
import { captureRequest } from '../preflight.ts';
import { createWorkspace } from '../workspace.ts';
import { type ConfigurationSnapshot, createSnapshot } from './snapshot.ts';
import { pickFeatureVariables, readStoredLogin } from './stored-login.ts';

interface SnapshotCapture extends Preflight {
  /** In characters. Claude Code logs these only when the listing exceeds its budget. */
  overflow?: { requiredLength: number; budget: number };
}

const OVERFLOW_LOG_LINE = /Skill listing over budget: \d+ skills, (\d+) chars > (\d+) budget/;
const PADDING_NAME = 'skill-trigger-filler';
/** Claude Code ignores front matter over 64 KB, so exceeding a raised budget requires several padding commands. */
const PADDING_LENGTH = 50_000;
const MAX_CONTEXT_CHARACTERS = 4_000_000;
const SMALL_CONTEXT = { characterCount: 800_000, model: 'claude-sonnet-4-5' };
export const DEFAULT_BUDGET_FRACTION = 0.01;

/** Writes each project inside its parent project, and returns the innermost directory. */
function writeProjects(rootDirectory: string, projectFiles: FileTree[]): string {
  return projectFiles.reduceRight((parent, files) => {
    const directory = join(parent, 'p');
    mkdirSync(join(directory, '.claude'), { recursive: true });
    writeFileTree(join(directory, '.claude'), files);
    return directory;
  }, rootDirectory);
}

/** Runs the preflight on a snapshot, in a new home directory. */
async function captureSnapshot(context: LaunchContext, snapshot: ConfigurationSnapshot): Promise<SnapshotCapture> {
  const homeDirectory = mkdtempSync(join(context.temporaryDirectory, 'home'));
  const logFile = join(homeDirectory, 'debug.log');
  const state = { ...readRequestState(context.connection.env), skillUsage: snapshot.skillUsage };
  const stateFiles = createFileTree({ '.claude.json': state });
  writeFileTree(join(homeDirectory, '.claude'), new Map([...snapshot.personalFiles, ...stateFiles]));

  const rootWorkspace = createWorkspace(context.temporaryDirectory, []);
  const workspace = { ...rootWorkspace, directory: writeProjects(rootWorkspace.directory, snapshot.projectFiles) };
  const pluginArgs = [...snapshot.filesByPlugin].flatMap(([name, files], index) => {
    const pluginDirectory = join(homeDirectory, `plugin-${index}`);
    writeFileTree(pluginDirectory, new Map([...files, ...createFileTree({ '.claude-plugin/plugin.json': { name } })]));
    return ['--plugin-dir', pluginDirectory];
  });

  const preflight = await captureRequest(context, (redirectedContext) => {
    const serverUrl = redirectedContext.connection.env.ANTHROPIC_BASE_URL ?? '';
    const { env, settings } = createOfflineConnection(process.env, homeDirectory, serverUrl, context.account);
    const connection = {
      ...redirectedContext.connection,
      env: { ...env, ...pickFeatureVariables(context.connection), ...snapshot.env },
      settings: { ...settings, ...snapshot.settings },
    };
    const args = [...pluginArgs, '--debug-file', logFile];
    return createIsolatedLaunch({ ...context, connection }, workspace, { model: snapshot.model }, args, 'user,project');
  });
  const logText = existsSync(logFile) ? readFileSync(logFile, 'utf8') : '';
  const [, requiredLength, budget] = OVERFLOW_LOG_LINE.exec(logText) ?? [];
  if (!budget) return preflight;
  return { ...preflight, overflow: { requiredLength: Number(requiredLength), budget: Number(budget) } };
}

function computeBudget({ settings, env }: ConfigurationSnapshot, contextCharacterCount: number): number {
  const fraction = Number(settings.skillListingBudgetFraction) || DEFAULT_BUDGET_FRACTION;
  return Number(env.SLASH_COMMAND_TOOL_CHAR_BUDGET) || Math.floor(fraction * contextCharacterCount);
}

/** Replaces the skills with padding commands that exceed the budget, so that Claude Code logs the budget. */
function createPaddingSnapshot(snapshot: ConfigurationSnapshot): ConfigurationSnapshot {
  const { settings, env, model } = snapshot;
  const maxBudget = computeBudget(snapshot, MAX_CONTEXT_CHARACTERS);
  const fileCount = Math.floor(Math.min(maxBudget, MAX_CONTEXT_CHARACTERS) / PADDING_LENGTH) + 1;
  const file = createTreeFile(`---\ndescription: ${'x'.repeat(PADDING_LENGTH)}\n---\n`);
  return {
    personalFiles: new Map(
      Array.from({ length: fileCount }, (_, index) => [`commands/${PADDING_NAME}-${index}.md`, file]),
    ),
    projectFiles: [],
    filesByPlugin: new Map(),
    settings: { ...settings, skillOverrides: undefined, skillListingMaxDescChars: PADDING_LENGTH },
    env,
    model,
  };
}

export async function captureListing(request: ListingRequest): Promise<ListingCapture> {
  const { executable, signal } = request;
  const snapshot = createSnapshot(request);
  await using directory = createTemporaryDirectory();
  const context = {
    executable,
    signal,
    temporaryDirectory: directory.path,
    ...readStoredLogin(request.projectDirectory),
  };
  const [builtin, complete] = await awaitAll([
    captureSnapshot(context, createPaddingSnapshot(snapshot)),
    captureSnapshot(context, snapshot),
  ]);
  return {
    hostVersion: complete.hostVersion,
    model: complete.model,
    entries: complete.listing,
    builtinEntries: builtin.listing.filter(({ name }) => !name.startsWith(PADDING_NAME)),
    builtinCommands: builtin.commands,
    budget: (complete.overflow ?? builtin.overflow)?.budget ?? null,
    smallContext: { budget: computeBudget(snapshot, SMALL_CONTEXT.characterCount), model: SMALL_CONTEXT.model },
    requiredLength: complete.overflow?.requiredLength,
  };
}
