import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { SkillOverride, SkillUsageCount } from '../../../runner/host-configuration.ts';
import { isRepository, listDirectoriesToRepositoryRoot } from '../../../skills/directories.ts';
import { UserError } from '../../../util/errors.ts';
import { readText } from '../../../util/files.ts';
import { getLineNumber } from '../../../util/text/format.ts';
import { getConfigDirectory, getStateFile, readSettings, type Settings } from '../settings.ts';

export interface SettingsFile {
  file: string;
  settings: Settings;
}

/** The parts of `.claude.json` that affect the request. */
export interface ClaudeState {
  skillUsage?: unknown;
  mcpServers?: unknown;
  projects?: Record<
    string,
    | { hasTrustDialogAccepted?: boolean; hasClaudeMdExternalIncludesApproved?: boolean; mcpServers?: unknown }
    | undefined
  >;
}

const MAX_SETTINGS_MEGABYTES = 5;
const MAX_STATE_MEGABYTES = 500;

/** Returns the user's settings and those of `projectDirectory`, lowest precedence first. */
export function readSettingsFiles(projectDirectory?: string): SettingsFile[] {
  const projectFiles = projectDirectory
    ? [
        join(projectDirectory, '.claude/settings.json'),
        ...[...listDirectoriesToRepositoryRoot(projectDirectory).filter(isRepository), projectDirectory].map(
          (directory) => join(directory, '.claude/settings.local.json'),
        ),
      ]
    : [];
  const files = new Set([join(getConfigDirectory(), 'settings.json'), ...projectFiles]);
  return [...files].map((file) => ({ file, settings: readSettings(file) }));
}

/** Merges a setting whose value is a mapping, key by key. */
export function mergeSetting(settingsFiles: SettingsFile[], key: string): Record<string, unknown> {
  return Object.assign({}, ...settingsFiles.map(({ settings }) => settings[key]));
}

export function readSkillOverrides(projectDirectory?: string): Map<string, SkillOverride> {
  const settingName = 'skillOverrides';
  const overrides = new Map<string, SkillOverride>();
  for (const { file, settings } of readSettingsFiles(projectDirectory)) {
    if (!settings[settingName]) continue;
    const text = readText(file, MAX_SETTINGS_MEGABYTES);
    for (const [skill, value] of Object.entries(settings[settingName])) {
      const offset = text.indexOf(JSON.stringify(skill), text.indexOf(`"${settingName}"`));
      const location = { file, line: getLineNumber(text, Math.max(offset, 0)), skill };
      overrides.set(skill, { settingName, value, isNameOnly: value === 'name-only', location });
    }
  }
  return overrides;
}

export function readState(): ClaudeState {
  const file = getStateFile();
  const text = existsSync(file) ? readText(file, MAX_STATE_MEGABYTES) : '';
  try {
    return { ...JSON.parse(text || '{}') };
  } catch {
    // The parser's own message quotes the file, which can contain a key.
    throw new UserError(`${file}: this is not valid JSON. Start Claude Code once, so that it repairs the file.`);
  }
}

/** Whether the user has accepted Claude Code's trust dialog for `directory`, or for a parent in the same repository. */
export function isTrustedDirectory(directory: string, { projects }: ClaudeState): boolean {
  return listDirectoriesToRepositoryRoot(directory).some(
    (ancestor) => projects?.[ancestor.replaceAll('\\', '/')]?.hasTrustDialogAccepted,
  );
}

export function readUsageCounts(): Map<string, SkillUsageCount> {
  return new Map(
    Object.entries(readState().skillUsage ?? {}).map(([name, counter]) => {
      const { usageCount, lastUsedAt } = Object(counter);
      return [name, { useCount: Number(usageCount) || 0, lastUsedTime: Number(lastUsedAt) || 0 }];
    }),
  );
}
