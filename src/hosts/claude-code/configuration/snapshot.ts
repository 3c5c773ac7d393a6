import type { ListingRequest } from '../../../runner/host-configuration.ts';
import type { LoadedSkill } from '../../../skills/inventory.ts';
import type { FileTree } from '../../../util/file-tree.ts';
import { createTreeFile } from '../../../util/file-tree.ts';
import { getLoadPath, getLocalName, renderEntry } from '../entry.ts';
import type { Settings } from '../settings.ts';
import { mergeSettings, pickRoutingValues } from './routing-settings.ts';
import { readSettingsFiles, readState } from './settings-files.ts';

/** Every input of a listing. Paths in the file trees have the form `skills/pdf/SKILL.md`. */
export interface ConfigurationSnapshot {
  personalFiles: FileTree;
  /** The `.claude` directory of the working directory, then that of each ancestor. */
  projectFiles: FileTree[];
  filesByPlugin: Map<string, FileTree>;
  settings: Settings;
  env: Record<string, string>;
  skillUsage?: unknown;
  model?: string;
}

/** Assigns each file the path that gives it the same name, precedence and listing position as the installed file. */
function buildSnapshotFiles(skills: LoadedSkill[]) {
  const personalFiles: FileTree = new Map();
  const projectCount = skills.reduce((count, { projectIndex }) => Math.max(count, projectIndex + 1), 0);
  const projectFiles = Array.from({ length: projectCount }, (): FileTree => new Map());
  const filesByPlugin = new Map<string, FileTree>();
  for (const { skill, source, scope, projectIndex } of skills) {
    const pluginName = skill.plugin?.name;
    const scopeFiles = scope === 'personal' ? personalFiles : projectFiles[projectIndex];
    const files = pluginName ? filesByPlugin.getOrInsertComputed(pluginName, () => new Map()) : scopeFiles;
    const listedName = getLocalName(skill);
    files?.getOrInsertComputed(getLoadPath({ listedName, file: skill.file }, !source.command), () =>
      createTreeFile(source.description ? renderEntry(skill) : skill.source),
    );
  }
  return { personalFiles, projectFiles, filesByPlugin };
}

export function createSnapshot({
  skills,
  projectDirectory,
  appliesUserState,
  model,
}: ListingRequest): ConfigurationSnapshot {
  // A snapshot contains no agent files.
  const {
    env = {},
    agent: _,
    ...settings
  } = [{ env: process.env }, ...readSettingsFiles(projectDirectory).map((file) => file.settings)]
    .map((values) => pickRoutingValues(values as Settings))
    .reduce(mergeSettings);
  return {
    ...buildSnapshotFiles(skills),
    settings,
    env,
    skillUsage: appliesUserState ? readState().skillUsage : undefined,
    model,
  };
}
