import { basename, dirname, parse, resolve } from 'node:path';
import type { Ignore } from 'ignore';
import ignore from 'ignore';
import { listAncestors, toRelativePath } from '../../../util/paths.ts';
import { getHomeDirectory, resolveFromRoot } from '../../../util/platform.ts';
import { resolveLinks } from '../../shared/read-only/paths.ts';
import type { SettingsSource } from './settings-sources.ts';

/** A gitignore pattern, and the directory that it is relative to. */
interface AnchoredPattern {
  directory: string;
  pattern: string;
}

const escapePattern = (name: string) => name.replace(/[\\*?[\]]/g, '\\$&');

/** `path` is relative to `directory`. The CLI also applies such a rule to the target of a link in its literal prefix. */
function anchorPattern(directory: string, path: string): AnchoredPattern[] {
  const segments = path.split('/').filter(Boolean);
  const wildcardIndex = segments.findIndex((segment) => /[*?[\\]/.test(segment));
  const wildcardSegments = wildcardIndex < 0 ? [] : segments.splice(wildcardIndex);
  const prefix = resolveLinks(resolve(directory, ...segments));
  const pattern = `/${[escapePattern(basename(prefix)), ...wildcardSegments].filter(Boolean).join('/') || '**'}`;
  return [
    { directory: resolveLinks(directory), pattern: `/${path || '**'}` },
    ...(segments.length > 0 ? [{ directory: dirname(prefix), pattern }] : []),
  ];
}

/** Parses the text between the parentheses of a `Read(…)` rule. */
function parseRulePath(rulePath: string, { rootDirectory, workingDirectory }: SettingsSource): AnchoredPattern[] {
  // The CLI drops a final `/**`, so `keys/**` matches at any depth, as `keys` does.
  const path = rulePath.replace(/\\([()])/g, '$1').replace(/\/\*\*$/, '/');
  const trimSlash = (text: string) => (rulePath.endsWith('/**') ? text.replace(/\/$/, '') : text);
  if (path.startsWith('//')) {
    const [firstSegment = '', ...segments] = trimSlash(path.slice(2)).split('/');
    // On Windows, the first segment names a drive.
    const { root } = parse(resolveFromRoot(`${firstSegment}/`));
    const isDrive = resolveFromRoot(`${firstSegment}/`) === root;
    return anchorPattern(root, [...(isDrive ? [] : [firstSegment]), ...segments].join('/'));
  }
  if (path.startsWith('~/')) return anchorPattern(getHomeDirectory(process.env), trimSlash(path.slice(2)));
  if (path.startsWith('/')) return anchorPattern(rootDirectory, trimSlash(path.slice(1)));
  const pattern = trimSlash(path.replace(/^(!?)\.\//, '$1')).replace(/^#/, '\\#');
  return [{ directory: workingDirectory, pattern: pattern || '**' }];
}

/** Returns the paths of the `Read(…)` rules in a list. A rule for the whole tool covers every path. */
function listRulePaths(rules: unknown): string[] {
  return [rules].flat().flatMap((rule) => {
    const match = /^Read(?:\((.*)\))?$/s.exec(String(rule).trim());
    return match ? match[1] || '**' : [];
  });
}

/** Returns a function that gives the settings file whose `deny` or `ask` rules match an absolute path without links. */
export function createRuleMatcher(
  sources: SettingsSource[],
  behavior: 'deny' | 'ask',
): (path: string) => string | undefined {
  // Indexed by directory, so that the cost for one path does not grow with the number of packages. The CLI ignores case.
  const matchersByDirectory = new Map<string, Map<string, { file: string; matcher: Ignore }>>();
  for (const source of sources) {
    const patterns = listRulePaths(source.settings.permissions?.[behavior]).flatMap((path) =>
      parseRulePath(path, source),
    );
    // Each source has its own matchers, so that a `!` pattern cannot cancel the rule of another file.
    for (const [directory, group] of Map.groupBy(patterns, ({ directory }) => directory.toLowerCase())) {
      const lines = group.map(({ pattern }) => pattern);
      const matchers = matchersByDirectory.getOrInsert(directory, new Map());
      // Every start directory repeats the absolute rules of the user.
      matchers.getOrInsertComputed(JSON.stringify(lines), () => ({
        file: source.file,
        matcher: ignore({ allowRelativePaths: true }).add(lines),
      }));
    }
  }
  return (path) => {
    if (matchersByDirectory.size === 0) return undefined;
    for (const directory of listAncestors(path)) {
      const match = matchersByDirectory
        .get(directory.toLowerCase())
        ?.values()
        .find(({ matcher }) => matcher.ignores(toRelativePath(directory, path)));
      if (match) return match.file;
    }
    return undefined;
  };
}
