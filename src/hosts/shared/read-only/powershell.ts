import type { ReadScope } from './paths.ts';
import { isReadablePattern, resolveInScope } from './paths.ts';
import { hasReadableArguments, isReadOnlyProgramCall } from './programs.ts';

/**
 * The accepted subset of PowerShell: separators, discarded errors, and literal words. It has no variables,
 * subexpressions, script blocks, escapes, comments or redirections to files.
 */
const TOKEN =
  /[ \t]*(?:(?<separator>&&|\|\||[|;\n]|\r\n)|(?<redirection>2>(?:&1|\$null)(?![^\s|;]))|(?<word>'[^'"\n]*'|"[^'"$`\n]*"|[\p{L}\p{N}_.*?/\\:=+~^%[\]-]+)(?![^\s|;&,])[ \t]*,?)/guy;
/** PowerShell reads typographic quotes and dashes as their ASCII forms. `--%` makes it expand `%NAME%`. */
const AMBIGUOUS_SYNTAX = /[\u2013-\u2015\u2018-\u201e]|--%/;

/** Each change of location can double the number of possible working directories. */
const MAX_DIRECTORY_COUNT = 16;

const LOCATION_COMMAND = /^(set-location|cd|sl)$/;
/** These also take paths from their input, so they must start a pipeline. */
const PATH_COMMAND =
  /^(get-(childitem|content|item|location|filehash)|(test|resolve)-path|ls|dir|gci|cat|gc|type|gi|pwd)$/;
const SEARCH_COMMAND = /^(select-string|sls)$/;
const TEXT_COMMAND =
  /^((select|sort|measure|group|where)-object|format-(table|list|wide)|out-(string|null)|write-(output|host)|convert(from|to)-json|get-date|select|measure|ft|fl|echo)$/;

/** A colon outside a drive letter selects a provider such as `Env:`, or attaches a value to a parameter. */
function isReadableArgument(arg: string, scope: ReadScope): boolean {
  const path = arg.replaceAll('\\', '/');
  const hasProvider = (process.platform === 'win32' ? path.replace(/^[a-z]:\//i, '') : path).includes(':');
  return !hasProvider && isReadablePattern(path, scope) && hasReadableArguments([path], scope);
}

/** Returns the arguments of `Select-String` without its pattern, if the pattern's position is certain. */
function omitSearchPattern(args: string[]): string[] {
  const namedIndex = args.findIndex((arg) => /^-pattern$/i.test(arg));
  if (namedIndex >= 0) return args.toSpliced(namedIndex, 2);
  return args.some((arg) => /^-pat/i.test(arg) && !/^-path$/i.test(arg)) || args[0]?.startsWith('-')
    ? args
    : args.slice(1);
}

function isReadOnlyCall([name = '', ...args]: string[], isPiped: boolean, scope: ReadScope): boolean {
  const command = name.toLowerCase();
  if (TEXT_COMMAND.test(command)) return true;
  if (SEARCH_COMMAND.test(command)) return omitSearchPattern(args).every((arg) => isReadableArgument(arg, scope));
  if (PATH_COMMAND.test(command)) return !isPiped && args.every((arg) => isReadableArgument(arg, scope));
  return (
    ['git', 'rg'].includes(command) &&
    args.every((arg) => !arg.startsWith('~') && (!/[*?[]/.test(arg) || isReadablePattern(arg, scope))) &&
    isReadOnlyProgramCall([command, ...args], scope)
  );
}

/** Whether `command` consists of known cmdlets and programs that only read inside `scope`. */
export function isReadOnlyPowerShellCommand(command: string, scope: ReadScope): boolean {
  const source = command.trim();
  const tokens = [...source.matchAll(TOKEN)];
  if (AMBIGUOUS_SYNTAX.test(source) || tokens.map(([text]) => text).join('') !== source) return false;

  const calls = [{ words: [] as string[], isPiped: false }];
  for (const { groups: { separator, word } = {} } of tokens) {
    const current = calls.at(-1);
    if (word) current?.words.push(word.replace(/^['"]|['"]$/g, ''));
    // A pipeline continues after a line break.
    else if (separator)
      calls.push({ words: [], isPiped: separator === '|' || (!!current?.isPiped && !current.words[0]) });
  }
  let { workingDirectories } = scope;
  return calls.every(({ words, isPiped }) => {
    const currentScope = { ...scope, workingDirectories };
    const [name, path = '', ...otherArgs] = words.filter((word, index) => index !== 1 || !/^-path$/i.test(word));
    if (name === undefined) return true;
    if (!LOCATION_COMMAND.test(name.toLowerCase())) return isReadOnlyCall(words, isPiped, currentScope);
    if (isPiped || otherArgs.length > 0 || /^$|^[-+]|[*?[]/.test(path)) return false;
    // The change can fail, so the earlier directories remain possible.
    workingDirectories = [
      ...new Set([...workingDirectories, ...resolveInScope(path.replaceAll('\\', '/'), currentScope)]),
    ];
    return workingDirectories.length <= MAX_DIRECTORY_COUNT && isReadableArgument(path, currentScope);
  });
}
