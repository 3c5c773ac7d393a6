import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import { isInside } from '../../util/paths.ts';

/** Uses a lookahead, because one mention can begin inside another. */
const MENTION = /(?<![\w@])@(?=("([^"]+)"|(\S+)))/g;

/** Finds the `@` mentions that point outside the workspace. The CLI would add such a file to the request. */
export function findExternalMentions(
  query: string,
  workspaceDirectory: string,
): { mention: string; exists: boolean }[] {
  return [...query.matchAll(MENTION)].flatMap(([, target, quoted, unquoted = '']) => {
    const text = (quoted ?? unquoted)
      .replace(/#.*/, '')
      .trim()
      .replace(/^~(?=$|[/\\])/, homedir());
    const paths = [text, text.replace(/\W+$/, '')]
      .map((path) => resolve(workspaceDirectory, path))
      .filter((path) => !isInside(workspaceDirectory, path));
    return paths.length > 0 ? [{ mention: `@${target}`, exists: paths.some(existsSync) }] : [];
  });
}
