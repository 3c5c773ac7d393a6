import { join, resolve } from 'node:path';
import type { Omission } from '../../../formats/omission.ts';
import type { DeclaredHook, Hook } from '../../../runner/hook.ts';
import type { HookRequest, OmissionRequest } from '../../../runner/host-configuration.ts';
import { getHomeDirectory } from '../../../util/platform.ts';
import { locateInstalledPlugin } from '../configuration/installed-plugins.ts';
import type { SettingsFile } from '../configuration/settings-files.ts';
import { mergeSetting, readSettingsFiles } from '../configuration/settings-files.ts';
import { readManagedSettings } from '../managed-settings.ts';
import { readSettings, type Settings } from '../settings.ts';
import { hashHook } from './hash-hook.ts';

type HookPlugin = NonNullable<Hook['plugin']>;

/** The events whose hooks can change the first request, in the order in which they occur. */
export const PROMPT_EVENTS = ['SessionStart', 'UserPromptSubmit'];
export const TOOL_EVENT = 'PreToolUse';

/** A matcher is empty, `*`, a list of names, or a regular expression. */
function matchesName(matcher: unknown, name: string): boolean {
  if (typeof matcher !== 'string' || matcher === '' || matcher === '*') return true;
  if (/^[\w|, -]+$/.test(matcher)) return matcher.split(/[|, ]+/).includes(name);
  try {
    return new RegExp(matcher).test(name);
  } catch {
    // The CLI never runs a hook with an invalid matcher.
    return false;
  }
}

/** The `if` key of a hook narrows it with a permission rule, such as `Bash(git *)`. Only its tool name is compared. */
export function matchesTool({ event, matcher, definition }: DeclaredHook, toolName: string): boolean {
  const conditionTool = /^\w+/.exec(String(definition.if ?? ''))?.[0];
  return event === TOOL_EVENT && matchesName(matcher, toolName) && matchesName(conditionTool, toolName);
}

function listFileHooks({ file, settings }: SettingsFile): DeclaredHook[] {
  return Object.entries(Object(settings.hooks)).flatMap(([event, groups]) =>
    [groups].flat().flatMap((group) => {
      const { matcher, hooks } = Object(group);
      return [hooks ?? []].flat().map((declaration) => {
        const definition = { ...declaration };
        const { command, url, prompt, tool, args } = definition;
        const text = [command ?? url ?? prompt ?? tool, args ?? []].flat().join(' ');
        return { event, file, command: text, definition, ...(typeof matcher === 'string' && { matcher }) };
      });
    }),
  );
}

/** A plugin has hooks in `hooks/hooks.json`, in its manifest, or in the files that its manifest names. */
function listPluginHooks(plugin: HookPlugin): DeclaredHook[] {
  const manifestFile = join(plugin.directory, '.claude-plugin/plugin.json');
  return ['hooks/hooks.json', readSettings(manifestFile).hooks ?? []]
    .flat()
    .map((declaration) => {
      if (typeof declaration !== 'string')
        return { file: manifestFile, settings: { hooks: Object(declaration).hooks ?? declaration } };
      const file = resolve(plugin.directory, declaration);
      return { file, settings: readSettings(file) };
    })
    .flatMap(listFileHooks)
    .map((hook) => ({ ...hook, plugin }));
}

/** Lists the hooks of `settingsFiles` and of the plugins that they enable. One of `localPlugins` replaces its installed copy. */
export function listDeclaredHooks(
  settingsFiles: SettingsFile[],
  workingDirectory: string,
  localPlugins: HookPlugin[] = [],
): DeclaredHook[] {
  const installedPlugins = Object.entries(mergeSetting(settingsFiles, 'enabledPlugins')).flatMap(([id, isEnabled]) => {
    const directory = isEnabled ? locateInstalledPlugin(id, workingDirectory).directory : undefined;
    return directory ? { id, directory } : [];
  });
  const pluginsByName = Map.groupBy([...installedPlugins, ...localPlugins], ({ id }) => id.replace(/@.*/, ''));
  const plugins = [...pluginsByName.values()].flatMap((group) => {
    const localPlugin = group.find((plugin) => localPlugins.includes(plugin));
    return localPlugin ? { ...localPlugin, id: group[0]?.id ?? localPlugin.id } : group;
  });
  return [...settingsFiles.flatMap(listFileHooks), ...plugins.flatMap(listPluginHooks)];
}

/** `settingsFiles` are in order of precedence, lowest first. */
export function areHooksDisabled(settingsFiles: SettingsFile[], managedSettings: Settings): boolean {
  const allSettings = [...settingsFiles.map(({ settings }) => settings), managedSettings];
  return (
    managedSettings.allowManagedHooksOnly === true ||
    allSettings.findLast((settings) => 'disableAllHooks' in settings)?.disableAllHooks === true
  );
}

/** The other types need a model or an MCP server, or are subject to the CLI's own restrictions on URLs. */
export const isCommandHook = ({ definition }: DeclaredHook) => definition.type === 'command';

/** A hook in the background has no effect on a request or on a tool call. */
function isRunnable(hook: DeclaredHook): boolean {
  const { event, matcher, definition } = hook;
  if (!isCommandHook(hook) || definition.async === true || definition.asyncRewake === true) return false;
  if (event === TOOL_EVENT) return true;
  // The CLI runs a hook with an `if` key only for tool events.
  if (definition.if !== undefined || !PROMPT_EVENTS.includes(event)) return false;
  return event !== 'SessionStart' || matchesName(matcher, 'startup');
}

function listEnabledHooks({
  project,
  skills,
  managedSettings = readManagedSettings(process.env),
}: HookRequest): DeclaredHook[] {
  const projectDirectory = project?.workingDirectory;
  const settingsFiles = readSettingsFiles(projectDirectory);
  if (areHooksDisabled(settingsFiles, managedSettings)) return [];
  const localPlugins = skills.flatMap(({ plugin }) =>
    plugin ? { id: `${plugin.name}@inline`, directory: plugin.directory } : [],
  );
  const hooks = listDeclaredHooks(settingsFiles, projectDirectory ?? getHomeDirectory(), localPlugins);
  // The CLI runs a hook once, however many settings files repeat it.
  const getIdentity = ({ event, matcher, definition, plugin }: DeclaredHook) =>
    JSON.stringify([event, event === TOOL_EVENT && matcher, definition, plugin?.directory]);
  const hookByIdentity = new Map(hooks.map((hook) => [getIdentity(hook) + isRunnable(hook), hook]));
  return [...hookByIdentity.values()].map((hook) => ({ ...hook, projectDirectory }));
}

/** Returns the hooks that plain `claude -p` runs before a request or a tool call. Runs none of them. */
export function readHooks(request: HookRequest): Hook[] {
  return listEnabledHooks(request)
    .filter(isRunnable)
    .map((hook) => ({ ...hook, hash: hashHook(hook) }));
}

/** Counts the hooks that `--hooks` would add, and those that never run here. */
export function listHookOmissions(request: OmissionRequest): Omission[] {
  const hooks = listEnabledHooks(request);
  const runnableCount = hooks.filter(isRunnable).length;
  return [
    { kind: 'hooks', count: request.hooks ? 0 : runnableCount, flag: '--hooks' },
    { kind: 'hooks', count: hooks.length - runnableCount },
  ];
}
