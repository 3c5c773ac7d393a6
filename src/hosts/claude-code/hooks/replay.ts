import { mkdtempSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { UserError } from '../../../util/errors.ts';
import { toJsonText } from '../../shared/preflight.ts';
import type { Workspace } from '../../shared/workspace.ts';
import type { LaunchContext } from '../launch.ts';

/** What one prompt hook printed, with placeholders for the values that differ between runs. */
export interface HookOutput {
  event: string;
  text: string;
}

/**
 * Prints one recorded output. The CLI runs the hooks of an event concurrently and adds their outputs in the order in
 * which they exit, so each process first waits until its predecessor has exited.
 */
const REPLAY_SCRIPT = String.raw`
const fs = require('node:fs');
const path = require('node:path');
const { text, rootPath, predecessorFile } = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'));
const { session_id, cwd } = JSON.parse(fs.readFileSync(0, 'utf8'));
const root = path.resolve(cwd, rootPath);
const values = { session: session_id, root, json: JSON.stringify(root).slice(1, -1) };
function hasPredecessorExited() {
  try {
    process.kill(Number(fs.readFileSync(predecessorFile + session_id, 'utf8')), 0);
  } catch (error) {
    return error.code === 'ESRCH';
  }
}
function printOutput() {
  fs.writeFileSync(process.argv[2] + session_id, String(process.pid));
  process.stdout.write(text.replace(/\0(session|root|json)\0/g, (_, name) => values[name]));
}
function waitForPredecessor() {
  if (hasPredecessorExited() || process.uptime() > 20) setTimeout(printOutput, 25);
  else setTimeout(waitForPredecessor, 5);
}
if (predecessorFile) waitForPredecessor();
else printOutput();
`;

/** Replaces the values that `REPLAY_SCRIPT` restores for each run. */
export function insertPlaceholders(text: string, rootDirectory: string, sessionId: string): string {
  return text
    .replaceAll(rootDirectory, '\0root\0')
    .replaceAll(toJsonText(rootDirectory), '\0json\0')
    .replaceAll(sessionId, '\0session\0');
}

/** The CLI parses an output that starts with a brace, so such a text is passed as a JSON value. */
export function createTextOutput(text: string): HookOutput {
  const event = 'UserPromptSubmit';
  const response = { hookSpecificOutput: { hookEventName: event, additionalContext: text } };
  return { event, text: text.trimStart().startsWith('{') ? JSON.stringify(response) : text };
}

/** Throws if the CLI would silently skip the hooks that replay an output. */
export function validateReplayPolicy({ connection: { managedSettings = {} } }: LaunchContext): void {
  const key = ['disableAllHooks', 'allowManagedHooksOnly', 'strictPluginOnlyCustomization'].find((name) =>
    [managedSettings[name]].flat().some((value) => value === true || value === 'hooks'),
  );
  if (key)
    throw new UserError(
      `The managed setting ${key} prevents showing the output of a hook to the model. Omit --hooks and --hook-text.`,
    );
}

/** Returns the value of the `hooks` setting with which the CLI receives `outputs`, in their order. */
export function createReplayHooks(temporaryDirectory: string, workspace: Workspace, outputs: HookOutput[]): object {
  const directory = mkdtempSync(join(temporaryDirectory, 'hooks'));
  const scriptFile = join(directory, 'replay.cjs');
  writeFileSync(scriptFile, REPLAY_SCRIPT);
  const rootPath = relative(workspace.directory, workspace.rootDirectory);
  const entries = [...Map.groupBy(outputs, ({ event }) => event)].map(([event, group]) => {
    const getOutputFile = (index: number) => join(directory, `${event}-${index}.json`);
    const hooks = group.map(({ text }, index) => {
      const predecessorFile = index > 0 ? getOutputFile(index - 1) : undefined;
      writeFileSync(getOutputFile(index), JSON.stringify({ text, rootPath, predecessorFile }));
      return { type: 'command', command: process.execPath, args: [scriptFile, getOutputFile(index)] };
    });
    return [event, [{ hooks }]];
  });
  return Object.fromEntries(entries);
}
