import type { DeclaredHook } from '../../../runner/hook.ts';
import type { SettingsFile } from '../configuration/settings-files.ts';
import { readSettingsFiles } from '../configuration/settings-files.ts';
import { areHooksDisabled, isCommandHook, listDeclaredHooks, matchesTool } from '../hooks/read-hooks.ts';
import type { Settings } from '../settings.ts';

const READ_TOOLS = ['Read', 'Grep'];

/** Lists the `PreToolUse` hooks for Read or Grep, among `settingsFiles` and the plugins that they enable. */
export function listReadHooks(settingsFiles: SettingsFile[], workingDirectory: string): DeclaredHook[] {
  return listDeclaredHooks(settingsFiles, workingDirectory).filter((hook) =>
    READ_TOOLS.some((toolName) => matchesTool(hook, toolName)),
  );
}

/** Returns the JSON texts of the read hooks that `--hooks` runs. Those of another start directory are not among them. */
export function listRunnableReadHooks(workingDirectory: string, managedSettings: Settings): Set<string> {
  const settingsFiles = readSettingsFiles(workingDirectory);
  const hooks = areHooksDisabled(settingsFiles, managedSettings) ? [] : listReadHooks(settingsFiles, workingDirectory);
  return new Set(hooks.filter(isCommandHook).map((hook) => JSON.stringify(hook)));
}
