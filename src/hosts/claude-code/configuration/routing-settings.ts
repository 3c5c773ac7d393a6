import { basename } from 'node:path';
import type { RoutingSettings } from '../../../formats/routing-settings.ts';
import type { ProjectLocation } from '../../../runner/project-location.ts';
import { toRelativePath } from '../../../util/paths.ts';
import type { Connection } from '../connection.ts';
import { getSettingsEnv, type Settings } from '../settings.ts';
import { readSettingsFiles } from './settings-files.ts';

/** An allow list, so that no hook, helper command, server, endpoint or credential of a project reaches a process. */
const ROUTING_KEYS = [
  'model',
  'modelOverrides',
  'modelSettings',
  'effortLevel',
  'alwaysThinkingEnabled',
  'skillOverrides',
  'skillListingMaxDescChars',
  'skillListingBudgetFraction',
  'disableBundledSkills',
  'claudeMdExcludes',
  'language',
  'outputStyle',
  'agent',
  'includeGitInstructions',
  'includeCoAuthoredBy',
  'attribution',
];
const ROUTING_VARIABLE =
  /^(ANTHROPIC_(DEFAULT_[A-Z]+_)?MODEL|SLASH_COMMAND_TOOL_CHAR_BUDGET|MAX_THINKING_TOKENS|ENABLE_TOOL_SEARCH|CLAUDE_CODE_(EFFORT_LEVEL|MAX_CONTEXT_TOKENS|DISABLE_(1M_CONTEXT|BUNDLED_SKILLS|CLAUDE_MDS|GIT_INSTRUCTIONS|THINKING|ADAPTIVE_THINKING)))$/;
/** A rule for a whole tool removes it from the request. `Read` and `Bash` rules with a pattern do not affect routing. */
const ROUTING_DENY_RULE = /^\w+$|^(Skill|Agent|Task)\(/;

const isMapping = (value: unknown): value is object => value instanceof Object && !Array.isArray(value);

export function pickRoutingValues(settings: Settings): Settings {
  const variables = Object.entries(getSettingsEnv(settings)).filter(([name]) => ROUTING_VARIABLE.test(name));
  const deny = [settings.permissions?.deny ?? []].flat().filter((rule) => ROUTING_DENY_RULE.test(rule));
  return {
    ...Object.fromEntries(ROUTING_KEYS.filter((key) => key in settings).map((key) => [key, settings[key]])),
    ...(variables.length > 0 && { env: Object.fromEntries(variables) }),
    ...(deny.length > 0 && { permissions: { deny } }),
  };
}

/** Merges as the CLI does: mappings key by key, and lists by concatenation. */
export function mergeSettings(base: Settings, override: Settings): Settings {
  const mergeValues = (baseValue: unknown, value: unknown) => {
    if (Array.isArray(baseValue) && Array.isArray(value)) return [...new Set([...baseValue, ...value])];
    return isMapping(baseValue) && isMapping(value) ? mergeSettings({ ...baseValue }, { ...value }) : value;
  };
  const mergedEntries = Object.entries(override).map(([key, value]) => [key, mergeValues(base[key], value)]);
  return { ...base, ...Object.fromEntries(mergedEntries) };
}

export function readRoutingSettings(project?: ProjectLocation): RoutingSettings[] {
  return readSettingsFiles(project?.workingDirectory)
    .map(({ file, settings }, index) => {
      const values = pickRoutingValues(settings) as RoutingSettings['values'];
      if (index === 0 || !project) return { file, scope: 'personal' as const, values };
      const scope = basename(file) === 'settings.json' ? ('project' as const) : ('local' as const);
      return { file: toRelativePath(project.rootDirectory, file), scope, values };
    })
    .filter(({ values }) => Object.keys(values).length > 0);
}

/** The values are filtered again, because they can come from a baseline. `effort` is the value of `--effort`. */
export function applyRoutingSettings(
  connection: Connection,
  routingSettings: RoutingSettings[] = [],
  effort?: string,
): Connection {
  const settings = routingSettings
    .map(({ values }) => pickRoutingValues(values))
    .reduce(mergeSettings, connection.settings);
  // The variable takes precedence over the flag.
  const variables = Object.entries(settings.env ?? {}).filter(
    ([name]) => !(effort && name === 'CLAUDE_CODE_EFFORT_LEVEL'),
  );
  return { ...connection, settings: { ...settings, env: Object.fromEntries(variables) } };
}
