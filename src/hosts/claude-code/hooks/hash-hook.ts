import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import type { DeclaredHook } from '../../../runner/hook.ts';
import { getStats } from '../../../skills/directories.ts';
import { hashJson } from '../../../util/hash.ts';
import { getHomeDirectory } from '../../../util/platform.ts';
import { getPathVariables } from './variables.ts';

const MAX_SCRIPT_BYTES = 2 ** 20;
/** A hook that appends to a log must keep its hash. */
const OUTPUT_TARGET = /(>|\btee( -a)?)\s*("[^"]*"|'[^']*'|[^\s;&|<>"'])+/g;

/** Reads the files that the command of `hook` names, such as its script. Git converts line endings on checkout. */
function readScripts(hook: DeclaredHook): string[] {
  const homeDirectory = getHomeDirectory();
  const directory = hook.projectDirectory ?? homeDirectory;
  const variables: Record<string, string> = { ...getPathVariables(hook, directory), HOME: homeDirectory };
  return (hook.command.replace(OUTPUT_TARGET, '').match(/("[^"]*"|'[^']*'|[^\s;&|<>"'])+/g) ?? []).flatMap((word) => {
    const path = word
      .replace(/["']/g, '')
      .replace(/^~/, '$HOME')
      .replace(/\$\{?(\w+)\}?/g, (match, name) => variables[name] ?? match);
    const file = resolve(directory, path);
    const stats = getStats(file);
    return stats?.isFile() && stats.size <= MAX_SCRIPT_BYTES
      ? readFileSync(file, 'latin1').replaceAll('\r\n', '\n')
      : [];
  });
}

export function hashHook(hook: DeclaredHook): string {
  return hashJson([hook.event, hook.matcher, hook.definition, readScripts(hook)]);
}
