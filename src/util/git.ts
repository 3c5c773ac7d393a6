import { randomUUID } from 'node:crypto';
import { existsSync, mkdtempSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { Readable } from 'node:stream';
import { execa } from 'execa';
import ignore from 'ignore';
import { UserError } from './errors.ts';
import { toDisplayPath } from './paths.ts';

type Environment = Record<string, string | undefined>;

/** Git sets these for its hooks. They would point every git command at the user's repository. */
const REPOSITORY_VARIABLE = /^GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|PREFIX|(ALTERNATE_)?OBJECT_DIRECTOR(Y|IES))$/;

export function omitRepositoryVariables(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !REPOSITORY_VARIABLE.test(name)));
}

const NO_REPOSITORY_ERROR = /^fatal: not a git repository \(or any/m;
/** Git exits with 0 after this warning, and lists the files that the unreadable rules ignore. */
const UNREADABLE_RULES_WARNING = /^warning: unable to access '.*(\.gitignore|info\/exclude)'.*/m;
const LIST_ARGUMENTS = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];

const MAX_OUTPUT_BYTES = 2 ** 30;

/** Returns the output of git. Throws on any failure, unless its message matches `toleratedError`. */
export interface GitRunner {
  (args: string[], toleratedError?: RegExp): Promise<string | undefined>;
  /** Writes `input` to git. After a tolerated error, the output is empty. */
  pipe(args: string[], input: string | Iterable<Buffer>, toleratedError?: RegExp): Promise<Buffer>;
}

/** The variables of `env` with those that keep git from reading the user's and the system's configuration. */
export function isolateGitVariables(env: Environment): Environment {
  return {
    ...Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith('GIT_'))),
    GIT_CONFIG_GLOBAL: '/dev/null',
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ATTR_NOSYSTEM: '1',
    // `git status` then leaves the index as it is, which runs can share.
    GIT_OPTIONAL_LOCKS: '0',
  };
}

function createRunner(directory: string, cwd: string, env: Environment, failure: string): GitRunner {
  async function run(args: string[], input: string | Iterable<Buffer>, toleratedError?: RegExp) {
    const result = await execa('git', ['-C', directory, '-c', 'core.fsmonitor=false', ...args], {
      // The working directory is not `directory`, where Windows would search for the executable first.
      cwd,
      // A partial clone would fetch a missing object, with the programs that its configuration names.
      env: { ...env, LC_ALL: 'C', GIT_ALLOW_PROTOCOL: '' },
      extendEnv: false,
      reject: false,
      input: Readable.from(input),
      encoding: 'buffer',
      stripFinalNewline: false,
      maxBuffer: MAX_OUTPUT_BYTES,
    });
    const stderr = new TextDecoder().decode(result.stderr);
    if (!result.failed && !UNREADABLE_RULES_WARNING.test(stderr)) return Buffer.from(result.stdout);
    if (result.exitCode !== undefined && toleratedError?.test(stderr)) return undefined;
    const cause = result.code === 'ENOENT' ? 'Install git.' : stderr.replace(/\s+/g, ' ').trim() || result.shortMessage;
    throw new UserError(`${toDisplayPath(directory)}: ${failure}. ${cause}`);
  }
  const runGit = async (args: string[], toleratedError?: RegExp) =>
    (await run(args, [], toleratedError))?.toString().replace(/\r?\n$/, '');
  runGit.pipe = async (...parameters: Parameters<typeof run>) => (await run(...parameters)) ?? Buffer.alloc(0);
  return runGit;
}

/** Runs git in the user's `directory`, with their configuration. `failure` starts the message of an error. */
export function createGitRunner(
  directory: string,
  temporaryDirectory: string,
  failure = 'git cannot determine which files are ignored',
): GitRunner {
  return createRunner(directory, temporaryDirectory, omitRepositoryVariables(process.env), failure);
}

/** Runs git in a repository that this tool creates, without the user's configuration. */
export function createIsolatedGitRunner(workTree: string, gitDirectory: string): GitRunner {
  const env = {
    ...isolateGitVariables(process.env),
    GIT_DIR: gitDirectory,
    GIT_WORK_TREE: workTree,
    // Otherwise glibc returns zlib's buffers to the system after each object, which doubles the time of an import.
    MALLOC_TOP_PAD_: String(2 ** 22),
  };
  return createRunner(workTree, gitDirectory, env, "git cannot build the workspace's repository");
}

export const splitPaths = (output = '') => output.split('\0').filter(Boolean);

/** False outside a repository, and in a bare one. */
export async function isInWorkTree(directory: string, temporaryDirectory: string): Promise<boolean> {
  const runGit = createGitRunner(directory, temporaryDirectory);
  return (await runGit(['rev-parse', '--is-inside-work-tree'], NO_REPOSITORY_ERROR)) === 'true';
}

/** Applies only the user's global rules and the `.gitignore` files inside `directory`. */
async function listWithoutRepository(runGit: GitRunner, directory: string, temporaryDirectory: string) {
  const emptyRepository = mkdtempSync(join(temporaryDirectory, 'git'));
  await runGit(['init', '--quiet', '--bare', emptyRepository]);
  return splitPaths(await runGit(['--git-dir', emptyRepository, '--work-tree', directory, ...LIST_ARGUMENTS]));
}

/** Returns the rule files that apply to `directory` from outside it, each with the path prefix that its rules see. */
async function listOuterRuleFiles(runGit: GitRunner, directory: string) {
  const [prefix = '', excludeFile = ''] = await Promise.all([
    runGit(['rev-parse', '--show-prefix']),
    runGit(['rev-parse', '--git-path', 'info/exclude']),
  ]);
  const defaultGlobalFile = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git/ignore');
  const globalFile = await runGit(['config', '--path', '--default', defaultGlobalFile, 'core.excludesFile']);
  const segments = prefix.split('/').filter(Boolean);
  const root = resolve(directory, '../'.repeat(segments.length));
  return [
    { file: resolve(root, globalFile ?? ''), prefix },
    { file: resolve(directory, excludeFile), prefix },
    ...segments.map((_, index) => ({
      file: join(root, ...segments.slice(0, index), '.gitignore'),
      prefix: `${segments.slice(index).join('/')}/`,
    })),
  ].filter(({ file }) => statSync(file, { throwIfNoEntry: false })?.isFile());
}

/**
 * Lists a directory that its repository ignores as a whole, such as a skill under an ignored `.claude/`. The rules that
 * match everything in it are dropped, because the user named the directory. All other rules still apply.
 */
async function listIgnoredDirectory(runGit: GitRunner, directory: string, temporaryDirectory: string) {
  let paths = await listWithoutRepository(runGit, directory, temporaryDirectory);
  const arbitraryName = randomUUID();
  for (const { file, prefix } of await listOuterRuleFiles(runGit, directory)) {
    const rules = readFileSync(file, 'utf8').split(/\r?\n/);
    const matcher = ignore().add(
      rules.filter(
        (rule) =>
          !ignore()
            .add(rule)
            .ignores(prefix + arbitraryName),
      ),
    );
    paths = paths.filter((path) => !matcher.ignores(prefix + path));
  }
  return paths;
}

async function listPaths(directory: string, temporaryDirectory: string): Promise<string[]> {
  const runGit = createGitRunner(directory, temporaryDirectory);
  const output = await runGit(LIST_ARGUMENTS, NO_REPOSITORY_ERROR);
  if (output === undefined) return listWithoutRepository(runGit, directory, temporaryDirectory);
  return output ? splitPaths(output) : listIgnoredDirectory(runGit, directory, temporaryDirectory);
}

/**
 * Lists the files under `directory` that git does not ignore, whether or not it is in a repository. Throws a `UserError`
 * if git cannot read the repository or its rules.
 */
export async function listUnignoredFiles(directory: string, temporaryDirectory: string): Promise<string[]> {
  const paths = (await listPaths(directory, temporaryDirectory)).map((path) => path.replace(/\/$/, ''));
  const files: string[][] = [];
  for (const path of new Set(paths)) {
    const child = join(directory, path);
    const isNestedRepository = existsSync(join(child, '.git')) && realpathSync(child) === child;
    files.push(
      isNestedRepository
        ? (await listUnignoredFiles(child, temporaryDirectory)).map((file) => `${path}/${file}`)
        : [path],
    );
  }
  return files.flat().sort();
}

/** Whether the repository of `parentDirectory` has no unignored file under `directory`. False without a repository. */
export async function isIgnoredDirectory(parentDirectory: string, directory: string): Promise<boolean> {
  const runGit = createGitRunner(parentDirectory, tmpdir());
  return (await runGit(['--literal-pathspecs', ...LIST_ARGUMENTS, '--', directory], NO_REPOSITORY_ERROR)) === '';
}

/** Returns the `files` that git ignores in the repository of the working directory. Empty if git cannot tell. */
export async function selectIgnoredFiles(files: string[]): Promise<string[]> {
  const runGit = createGitRunner(process.cwd(), tmpdir());
  const listArguments = ['ls-files', '-z', '--others', '--ignored', '--exclude-standard'];
  return splitPaths(await runGit(['--literal-pathspecs', ...listArguments, '--', ...files]).catch(() => ''));
}

/** Whether the index has `file` in any letter case. Throws a `UserError` if git cannot read the repository. */
export async function isTrackedFile(file: string): Promise<boolean> {
  const runGit = createGitRunner(dirname(file), tmpdir());
  return Boolean(await runGit(['ls-files', '--', `:(icase,literal)${basename(file)}`], NO_REPOSITORY_ERROR));
}

/** Lists the files under `directory` that are in the index of its repository or of a submodule. Empty without a repository. */
export async function listTrackedFiles(directory: string, temporaryDirectory: string): Promise<string[]> {
  const runGit = createGitRunner(directory, temporaryDirectory);
  return splitPaths(await runGit(['ls-files', '-z', '--recurse-submodules'], NO_REPOSITORY_ERROR));
}

/** Returns the commit that is checked out in `directory`, or undefined if git cannot name one. */
export function readHeadCommit(directory: string): Promise<string | undefined> {
  return createGitRunner(directory, tmpdir())(['rev-parse', '--verify', 'HEAD']).catch(() => undefined);
}
