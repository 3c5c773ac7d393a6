import { join } from 'node:path';
import type { FileRestriction, RestrictionFinder, RestrictionRequest } from '../../../runner/file-restrictions.ts';
import { isInside, listAncestors } from '../../../util/paths.ts';
import { areHooksDisabled } from '../hooks/read-hooks.ts';
import { readManagedSettings } from '../managed-settings.ts';
import { listLoadedInstructionFiles } from './instruction-files.ts';
import { listReadHooks, listRunnableReadHooks } from './read-hooks.ts';
import { createRuleMatcher } from './read-rules.ts';
import type { StartDirectory } from './settings-sources.ts';
import { listStartDirectories } from './settings-sources.ts';

const MANAGED_SOURCE = 'the managed settings';

/** Returns the restriction that applies to every file below a start directory. Managed hooks do run, so they cause none. */
function findDirectoryRestriction(
  { directory, sources }: StartDirectory,
  projectDirectory: string,
  { isSeparate, managedSettings }: RestrictionRequest,
  runnableHooks: ReadonlySet<string>,
): FileRestriction | undefined {
  if (!sources) return { cause: 'invalid-settings', source: join(directory, '.claude') };
  if (areHooksDisabled(sources, managedSettings ?? {})) return undefined;
  const hookSources = sources.filter(
    ({ file }) => file !== MANAGED_SOURCE && (!isSeparate || isInside(projectDirectory, file)),
  );
  const hooks = listReadHooks(hookSources, directory);
  const unavailableHook = hooks.find((hook) => !runnableHooks.has(JSON.stringify(hook)));
  const source = (unavailableHook ?? hooks[0])?.file;
  return source ? { cause: 'hook', source, isRunnable: !unavailableHook } : undefined;
}

/**
 * Finds the files of a project that Claude Code would withhold, if it were started in the project or in any directory
 * above or below it that has its own settings. `projectDirectory` must contain no link.
 */
export function createRestrictionFinder(projectDirectory: string, request: RestrictionRequest): RestrictionFinder {
  const { files, workingDirectory, managedSettings = readManagedSettings(process.env) } = request;
  const managedFile = { file: MANAGED_SOURCE, settings: managedSettings };
  const startDirectories = listStartDirectories(projectDirectory, files, [managedFile]);
  const sources = startDirectories.flatMap((start) => start.sources ?? []);
  const findDenySource = createRuleMatcher(sources, 'deny');
  const findAskSource = createRuleMatcher(sources, 'ask');
  const runnableHooks = listRunnableReadHooks(workingDirectory, managedSettings);
  const restrictionByDirectory = new Map(
    startDirectories.map((start) => [
      start.directory,
      findDirectoryRestriction(start, projectDirectory, { ...request, managedSettings }, runnableHooks),
    ]),
  );
  const instructionFiles = listLoadedInstructionFiles(
    projectDirectory,
    files,
    workingDirectory,
    (file) => findDenySource(file) !== undefined,
  );

  return (path) => {
    const file = join(projectDirectory, path);
    const isInstructionFile = instructionFiles.has(file);
    const source = findDenySource(file) ?? (isInstructionFile ? undefined : findAskSource(file));
    if (source) return { cause: 'rule', source };
    if (isInstructionFile) return undefined;
    const restrictions = listAncestors(file).flatMap((directory) => restrictionByDirectory.get(directory) ?? []);
    return restrictions.find(({ isRunnable }) => !isRunnable) ?? restrictions[0];
  };
}
