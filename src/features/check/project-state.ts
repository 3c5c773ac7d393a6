import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { BaselineProject } from '../../formats/baseline.ts';
import type { EnvironmentSpec, FixtureSnapshot } from '../../runner/run-spec.ts';
import type { SpecContext } from '../../session/environment.ts';
import type { SkillSelection } from '../../session/skill-selection.ts';
import { compareText } from '../../util/collections.ts';
import { listTrackedFiles } from '../../util/git.ts';
import { toDisplayPath, toRelativePath } from '../../util/paths.ts';
import { findSecrets } from '../../util/secrets.ts';
import { formatList } from '../../util/text/format.ts';

const MAX_INSTRUCTION_BYTES = 256 * 1024;

export interface ProjectFile {
  hash: string;
  /** Whether the host can add the file to a request without a tool call. */
  isInstruction: boolean;
  isTracked: boolean;
  /** Set for an instruction file that a baseline may contain. */
  text?: string;
}

/** What a commit can change, other than skills and queries. */
export interface ProjectState {
  /** The paths in `files` and `settings` are relative to it. */
  rootDirectory: string;
  files: Map<string, ProjectFile>;
  settings: BaselineProject['settings'];
}

const normalizeLineEndings = (text: string) => text.replaceAll('\r\n', '\n');

/** Git converts line endings on checkout, so they do not affect the hash. */
export function hashContent(content: Buffer | string): string {
  const text = normalizeLineEndings(Buffer.from(content).toString('latin1'));
  return hash('sha256', Buffer.from(text, 'latin1')).slice(0, 16);
}

function readStorableText(content: Buffer): string | undefined {
  if (content.length > MAX_INSTRUCTION_BYTES || !isUtf8(content)) return undefined;
  const text = normalizeLineEndings(content.toString());
  return findSecrets(text).length === 0 ? text : undefined;
}

function readFixtureFiles(
  { adapter }: SpecContext,
  { files: paths, restrictedFiles = [], copyDirectory, sourceDirectory }: FixtureSnapshot,
  isTracked: (path: string) => boolean,
): Map<string, ProjectFile> {
  const readCopy = (path: string) => readFileSync(join(copyDirectory, path));
  const { sharedPaths, localPaths } = adapter.findInstructionFiles(paths, (path) => readCopy(path).toString());
  const resolveLink = (path: string) =>
    toRelativePath(realpathSync(sourceDirectory), realpathSync(join(sourceDirectory, path)));
  const isShareable = (path: string) => isTracked(path) && !localPaths.has(path);
  const files = new Map<string, ProjectFile>();
  for (const path of paths) {
    const content = readCopy(path);
    // A link is copied as its target, which can be a local or untracked file.
    const isShared = sharedPaths.has(path) && [path, resolveLink(path)].every(isShareable);
    files.set(path, {
      hash: hashContent(content),
      isInstruction: sharedPaths.has(path) || localPaths.has(path),
      isTracked: isTracked(path),
      text: isShared ? readStorableText(content) : undefined,
    });
  }
  // A personal rule or hook must not make a laptop and CI disagree. An omitted instruction file remains a change.
  const omittedInstructions = adapter.findInstructionFiles(restrictedFiles, () => '').sharedPaths;
  for (const path of restrictedFiles.filter(isTracked))
    if (files.has(path) || !omittedInstructions.has(path)) {
      const hash = hashContent(readFileSync(join(sourceDirectory, path)));
      files.set(path, { hash, isInstruction: false, isTracked: true });
    }
  return files;
}

export async function readProjectState(
  context: SpecContext,
  { project }: SkillSelection,
  { fixture, routingSettings = [], hooks = [] }: EnvironmentSpec,
): Promise<ProjectState> {
  if (!project) return { rootDirectory: '.', files: new Map(), settings: [] };
  const { rootDirectory } = project;
  const needsGit = fixture || hooks.length > 0 || routingSettings.some(({ scope }) => scope === 'local');
  const trackedPaths = new Set(needsGit ? await listTrackedFiles(rootDirectory, context.temporaryDirectory) : []);
  // Outside a repository, and before its first `git add`, nothing distinguishes local files.
  const isTracked = (path: string) => trackedPaths.size === 0 || trackedPaths.has(path);
  const files = fixture ? readFixtureFiles(context, fixture, isTracked) : new Map<string, ProjectFile>();
  for (const { file, scope, values } of routingSettings)
    if (scope === 'local' && trackedPaths.has(file))
      files.set(file, { hash: hashContent(JSON.stringify(values)), isInstruction: true, isTracked: true });
  const hooksByPath = Map.groupBy(hooks, ({ file }) => toRelativePath(rootDirectory, file));
  for (const [path, group] of hooksByPath) {
    const isShared = trackedPaths.has(path) || (trackedPaths.size === 0 && !/^\.\.\/|^\w:|\.local\./.test(path));
    const text = [files.get(path)?.hash, ...group.map((hook) => hook.hash)].join();
    if (isShared) files.set(path, { hash: hashContent(text), isInstruction: true, isTracked: true });
  }
  return { rootDirectory, files, settings: routingSettings.filter(({ scope }) => scope === 'project') };
}

export const formatProjectPath = ({ rootDirectory }: ProjectState, path: string) =>
  toDisplayPath(join(rootDirectory, path));

/** Lists the instruction files of which a baseline has only the hash. */
export function listUnstoredInstructions({ files }: ProjectState): string[] {
  return [...files].filter(([, file]) => file.isInstruction && file.text === undefined).map(([path]) => path);
}

export function explainUnstoredInstructions(state: ProjectState): string | undefined {
  const names = listUnstoredInstructions(state).map((path) => formatProjectPath(state, path));
  if (names.length === 0) return undefined;
  return `The baseline has only a hash of ${formatList(names)}, because it stores no text that is untracked, local, binary, over ${MAX_INSTRUCTION_BYTES / 1024} KB or contains a secret.`;
}

export function createBaselineProject({ files, settings }: ProjectState): BaselineProject {
  const project: BaselineProject = { settings, instructions: {}, instruction_hashes: {}, files: {}, untracked: {} };
  for (const [path, file] of [...files].sort(([a], [b]) => compareText(a, b))) {
    if (file.text !== undefined) project.instructions[path] = file.text;
    else if (!file.isTracked) project.untracked[hashContent(path)] = file.hash;
    else project[file.isInstruction ? 'instruction_hashes' : 'files'][path] = file.hash;
  }
  return project;
}
