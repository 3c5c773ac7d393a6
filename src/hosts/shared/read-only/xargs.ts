import { readdirSync } from 'node:fs';
import type { ReadScope } from './paths.ts';
import { isReadOnlyProgramCall } from './programs.ts';

/** Commands that print only the paths of files. */
const PATH_SOURCES = [
  /^find(?!.* -(printf|ls|help|version)\b)( |$)/,
  /^ls( [^-]\S*)*$/,
  /^git ls-files( -z)?( [^-]\S*)*$/,
  /^rg --files( [^-]\S*)*$/,
  /^(grep|rg) -[riIEFwZ]*l[riIEFwZ]*( ([^-]\S*|--(include|exclude|exclude-dir)=\S+))*$/,
];
/** Commands that select or reorder the lines of their input. */
const LINE_FILTER = /^((head|tail)( -(n ?)?\d+)?|sort( -[run]+)?|uniq|grep( -[viEF]+)* [^-\s]\S*)$/;
const XARGS_CALL = /^xargs( -[0r]| -n ?\d+)* (?=(cat|wc|grep|head|tail|ls)( |$))/;

/**
 * Whether `xargs` only reads inside `scope`. Its input becomes arguments, so `upstreamCalls`, the commands before it in
 * its pipeline, must print nothing but paths in the workspace.
 */
export function isReadOnlyXargsCall(call: string[], upstreamCalls: string[][], scope: ReadScope): boolean {
  const [source = '', ...filters] = upstreamCalls.map((args) => args.map((arg) => arg.replace(/\s/g, '_')).join(' '));
  const prefix = XARGS_CALL.exec(call.join(' '))?.[0];
  if (!prefix || !PATH_SOURCES.some((pattern) => pattern.test(source))) return false;
  if (!filters.every((filter) => LINE_FILTER.test(filter))) return false;
  // xargs splits a path at whitespace and removes quotes, so a part of a file name can become an option or another path.
  const hasAmbiguousName = scope.workingDirectories.some((directory) =>
    readdirSync(directory, { recursive: true, encoding: 'utf8' }).some((path) =>
      /(^|[\s/\\])-[^\s]|(^|\s)(\/|\.\.(\/|\s|$))|\s$/.test(path.replace(/["'\\]/g, '')),
    ),
  );
  return !hasAmbiguousName && isReadOnlyProgramCall(call.slice(prefix.trim().split(' ').length), scope);
}
