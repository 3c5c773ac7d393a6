import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { FixturePolicy, InstructionFiles } from '../../runner/host.ts';
import { getFixturePolicy as getClaudeFixturePolicy } from '../claude-code/fixture-policy.ts';
import type { HostDefinition } from './definition.ts';
import { addImports } from './instruction-imports.ts';
import type { WorkspaceConventions } from './workspace.ts';
import { normalizeName } from './writable-paths.ts';

/** `path` is relative, with forward slashes. */
export function isConfigurationPath(
  { configurationPaths }: Pick<HostDefinition, 'configurationPaths'>,
  path: string,
): boolean {
  const normalizedPath = `/${posix.normalize(path).split('/').map(normalizeName).join('/').toLowerCase()}/`;
  return ['.agents', ...configurationPaths].some((name) => normalizedPath.includes(`/${name.toLowerCase()}/`));
}

/** A file that the project withholds from Claude Code is withheld from every host. */
export function createFixturePolicy(definition: HostDefinition, projectDirectory: string): FixturePolicy {
  const policy = getClaudeFixturePolicy(projectDirectory);
  return { ...policy, isExcluded: (path) => policy.isExcluded(path) || isConfigurationPath(definition, path) };
}

export function findInstructionFiles(
  { instructionFileNames }: HostDefinition,
  paths: string[],
  readFile: (path: string) => string,
): InstructionFiles {
  const rootPaths = paths.filter((path) => instructionFileNames.some((name) => `/${path}`.endsWith(`/${name}`)));
  return { sharedPaths: addImports(rootPaths, new Set(paths), readFile), localPaths: new Set() };
}

export function createWorkspaceConventions(definition: HostDefinition): WorkspaceConventions {
  const { configurationPaths, instructionFileNames } = definition;
  return {
    inheritedPaths: ['.git', '.agents', '.claude', ...configurationPaths, ...instructionFileNames],
    findProjectInstructionFile: (directory) =>
      instructionFileNames.map((name) => join(directory, name)).find(existsSync) ??
      join(directory, instructionFileNames[0]),
  };
}
