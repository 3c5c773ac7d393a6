import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { listAncestors } from '../../../util/paths.ts';
import type { ReadScope } from './paths.ts';
import { isNetworkPath, isReadablePath, resolveInScope, resolveLinks } from './paths.ts';

/** How the arguments of a program are restricted. By default, each one must be a readable path or an option. */
interface ProgramRule {
  /** The letters of the short options that write, execute, or read the paths to open from a file. */
  deniedLetters?: string;
  /** The long options that do so. Their abbreviations are denied too. */
  deniedOptions?: string[];
  /** A pattern that no argument may match. */
  deniedArgument?: RegExp;
  /** A further condition. It depends on the positions of the arguments, so wildcards are denied. */
  acceptsArguments?(args: string[]): boolean;
  /** Which arguments can be text instead of a path. `first-operand` includes the values of options. */
  text?: 'all' | 'first-operand' | 'option-values';
  /** The program does not descend into directories, so a text argument such as `/` is harmless. */
  ignoresDirectories?: boolean;
}

const isOption = (arg: string) => /^-./.test(arg);
const matchArguments = (pattern: RegExp) => (args: string[]) => pattern.test(args.join(' '));

const SED_ADDRESS = String.raw`(?:\d+|\$|/[^/\\[\n]*/)`;
/** A bracket expression that contains the delimiter is denied, because implementations disagree on where it ends. */
const SED_SUBSTITUTIONS = [...'/|#,:@'].map((delimiter) => {
  const part = String.raw`(?:\\.|\[\^?[^\][\\\n^${delimiter}][^\][\\\n${delimiter}]*\]|[^\\[\n${delimiter}])*`;
  return `s[${delimiter}]${part}[${delimiter}]${part}[${delimiter}][gipI\\d]*`;
});
const SED_COMMAND = `(?:${SED_ADDRESS}(?:,${SED_ADDRESS})?)?(?:[pdq]|${SED_SUBSTITUTIONS.join('|')})`;
const SED_SCRIPT = new RegExp(`^${SED_COMMAND}(?:; *${SED_COMMAND})*;?$`);

function isPrintingSedCall(args: string[]): boolean {
  const script = args.find((arg) => !isOption(arg)) ?? '';
  return args.filter(isOption).every((option) => /^-[nEr]+$/.test(option)) && SED_SCRIPT.test(script);
}

/** Claude Code can replace `grep` with ugrep and `find` with bfs, so their options are denied too. */
const GREP_RULE: ProgramRule = {
  text: 'first-operand',
  deniedLetters: 'Q',
  deniedOptions: ['filter', 'pager', 'view', 'query', 'config', 'save-config', 'from'],
  deniedArgument: /^---(?=[^-\s])/,
};
const CHECKSUM_RULE: ProgramRule = { deniedLetters: 'c', deniedOptions: ['check'] };
const TEST_RULE: ProgramRule = { deniedArgument: /^-[vR]$|\$\(|`/ };
const VERSION_RULE: ProgramRule = { acceptsArguments: matchArguments(/^(--version|-V)$/) };

const assignRule = (names: string, rule: ProgramRule) => names.split(' ').map((name) => [name, rule] as const);

const PROGRAM_RULES = new Map<string, ProgramRule>([
  ...assignRule('ls cat head tail nl tac rev stat df diff cmp comm od hexdump realpath readlink', {}),
  ...assignRule('wc du', { deniedOptions: ['files0-from'] }),
  ...assignRule('fold fmt expand unexpand', {}),
  ...assignRule('echo pwd true false basename dirname tr seq expr sleep which type whoami id uname nproc', {
    text: 'all',
  }),
  ...assignRule('cut paste column', { text: 'option-values', ignoresDirectories: true }),
  ...assignRule('grep egrep fgrep', GREP_RULE),
  ...assignRule('md5sum sha1sum sha256sum shasum', CHECKSUM_RULE),
  ...assignRule('test [', TEST_RULE),
  ...assignRule('python python3', VERSION_RULE),
  ['node', { acceptsArguments: matchArguments(/^(--version|-v)$/) }],
  ['hostname', { acceptsArguments: matchArguments(/^(-[sf])?$/) }],
  ['date', { text: 'all', acceptsArguments: matchArguments(/^(-[uRI]\w* ?)?(\+(?!.* -).*)?$/) }],
  ['printf', { text: 'all', deniedArgument: /^-v|\$\(|`/ }],
  ['strings', { deniedArgument: /^@/ }],
  ['base64', { deniedLetters: 'o', deniedOptions: ['output'] }],
  ['file', { deniedLetters: 'CfmMzZ', deniedOptions: ['compile', 'files-from', 'magic-file', 'uncompress'] }],
  ['tree', { text: 'option-values', deniedLetters: 'oR' }],
  // A second operand is an output file.
  ['uniq', { acceptsArguments: matchArguments(/^((-[cdui]+|-[fsw] ?\d+|--[a-z-]+)( |$))*\S*$/) }],
  ['sed', { text: 'first-operand', ignoresDirectories: true, acceptsArguments: isPrintingSedCall }],
  ['rg', { text: 'first-operand', deniedLetters: 'z', deniedOptions: ['pre', 'hostname-bin', 'search-zip'] }],
  ['find', { text: 'option-values', deniedArgument: /^-(exec|ok|delete|rm$|fprint|fls|files0-from)/ }],
  [
    'sort',
    {
      text: 'option-values',
      ignoresDirectories: true,
      deniedLetters: 'oT',
      deniedOptions: ['output', 'compress-program', 'temporary-directory', 'files0-from'],
    },
  ],
  [
    'jq',
    {
      text: 'first-operand',
      ignoresDirectories: true,
      deniedLetters: 'fL',
      deniedOptions: ['from-file', 'library-path', 'run-tests'],
      deniedArgument: /(?<![\w./-])(env|ENV|import|include|modulemeta)\b(?!\.json$)/,
    },
  ],
]);

const GIT_RULE: ProgramRule = {
  text: 'option-values',
  deniedLetters: 'O',
  deniedOptions: ['output', 'ext-diff', 'open-files-in-pager', 'show-signature', 'help'],
};
const GIT_LIST_OPTION =
  /^(-[arv]+|-n\d*|--(all|remotes|verbose|show-current|no-color|(sort|format|color)=.*|(no-)?(merged|contains)(=.*)?))$/;
const GIT_FILTER_OPTION = /^(-l|--list|--points-at|--(no-)?(merged|contains))$/;

/** Without a filter option, an operand of `git branch` or `git tag` is a ref to create. */
function isRefListing(args: string[]): boolean {
  const hasFilter = args.some((arg) => GIT_FILTER_OPTION.test(arg));
  return args.every((arg) => GIT_LIST_OPTION.test(arg) || GIT_FILTER_OPTION.test(arg) || (hasFilter && !isOption(arg)));
}

const restrictGitRule = (pattern: RegExp) => ({ ...GIT_RULE, acceptsArguments: matchArguments(pattern) });

const GIT_RULES = new Map<string, ProgramRule>([
  ...assignRule('status diff log show blame shortlog describe diff-tree cat-file check-ignore', GIT_RULE),
  ...assignRule('ls-files ls-tree rev-parse rev-list merge-base name-rev show-ref for-each-ref', GIT_RULE),
  ...assignRule('branch tag', { ...GIT_RULE, acceptsArguments: isRefListing }),
  ['grep', { ...GIT_RULE, text: 'first-operand' }],
  ['--version', restrictGitRule(/^$/)],
  ['remote', restrictGitRule(/^(-v|--verbose|get-url \w+)?$/)],
  ['stash', restrictGitRule(/^(list|show)( |$)/)],
  ['worktree', restrictGitRule(/^list( |$)/)],
  ['reflog', restrictGitRule(/^(show( .*)?|(-\S+ ?|\d+ ?)?(-\S+)?)$/)],
  // Other keys could reveal credentials in the user's global configuration.
  ['config', restrictGitRule(/^(--get |get )?(user\.(name|email)|remote\.\w+\.url|init\.defaultBranch)$/)],
]);

function isDeniedArgument(arg: string, { deniedLetters = '', deniedOptions = [], deniedArgument }: ProgramRule) {
  const longName = /^--([^=]+)/.exec(arg)?.[1];
  const letters = /^-(\w+)/.exec(arg)?.[1] ?? '';
  return (
    deniedArgument?.test(arg) ||
    [...deniedLetters].some((letter) => letters.includes(letter)) ||
    (longName !== undefined && deniedOptions.some((name) => name.startsWith(longName)))
  );
}

/** Lists the values that an option could carry: the text after `=`, or after each letter of `-abc`. */
function listAttachedValues(arg: string): string[] {
  if (arg.startsWith('--')) return arg.includes('=') ? [arg.slice(arg.indexOf('=') + 1)] : [];
  return [...(/^-(\w+)/.exec(arg)?.[1] ?? '')].map((_, index) => arg.slice(index + 2));
}

/** Text such as `/api/` resembles an external path. It is accepted if opening it as a path would reveal nothing. */
function isHarmlessText(text: string, { ignoresDirectories }: ProgramRule, scope: ReadScope): boolean {
  const isHarmless = (path: string) => !existsSync(path) || (ignoresDirectories && statSync(path).isDirectory());
  return isReadablePath(text, scope) || (!isNetworkPath(text) && resolveInScope(text, scope).every(isHarmless));
}

/** With only these options, the first operand of a search is certainly its pattern. */
const SEARCH_FLAG = /^(-[rRniIlLvwEFPocHhsqx]+|-[ABC]\d+|--(include|exclude|exclude-dir)=.*)$/;

export function hasReadableArguments(args: string[], scope: ReadScope, rule: ProgramRule = {}): boolean {
  if (rule.text === 'all') return true;
  const textIndex = rule.text === 'first-operand' ? args.findIndex((arg) => !isOption(arg)) : -1;
  const hasOnlySearchFlags = args.filter(isOption).every((option) => SEARCH_FLAG.test(option));
  return args.every((arg, index) => {
    if (arg === '/dev/null' || (index === textIndex && hasOnlySearchFlags)) return true;
    if (!listAttachedValues(arg).every((value) => isHarmlessText(value, rule, scope))) return false;
    const canBeText = rule.text && (index === textIndex || isOption(args[index - 1] ?? ''));
    return canBeText ? isHarmlessText(arg, rule, scope) : isReadablePath(arg, scope);
  });
}

/** Git would read the `config` file of such a directory, which can name programs to execute. */
function isInBareRepository({ workingDirectories }: ReadScope): boolean {
  return workingDirectories
    .map(resolveLinks)
    .flatMap((directory) => [directory, ...listAncestors(directory)])
    .some(
      (directory) =>
        existsSync(join(directory, 'HEAD')) &&
        ['objects', 'commondir'].some((name) => existsSync(join(directory, name))),
    );
}

function isReadOnlyGitCall([subcommand = '', ...args]: string[], scope: ReadScope, hasWildcard: boolean): boolean {
  if (subcommand === '--no-pager') return isReadOnlyGitCall(args, scope, hasWildcard);
  if (subcommand !== '-C')
    return !isInBareRepository(scope) && satisfiesRule(GIT_RULES.get(subcommand), args, scope, hasWildcard);
  const [directory = '', ...remainingArgs] = args;
  return (
    !/[*?[]/.test(directory) &&
    isReadablePath(directory, scope) &&
    isReadOnlyGitCall(remainingArgs, { ...scope, workingDirectories: resolveInScope(directory, scope) }, hasWildcard)
  );
}

function satisfiesRule(rule: ProgramRule | undefined, args: string[], scope: ReadScope, hasWildcard: boolean): boolean {
  if (!rule || args.some((arg) => isDeniedArgument(arg, rule))) return false;
  if (rule.acceptsArguments && (hasWildcard || !rule.acceptsArguments(args))) return false;
  return hasReadableArguments(args, scope, rule);
}

/** Whether the call only reads inside `scope`. `hasWildcard` is set if the shell will expand one of `args`. */
export function isReadOnlyProgramCall([program = '', ...args]: string[], scope: ReadScope, hasWildcard = false) {
  return program === 'git'
    ? isReadOnlyGitCall(args, scope, hasWildcard)
    : satisfiesRule(PROGRAM_RULES.get(program), args, scope, hasWildcard);
}
