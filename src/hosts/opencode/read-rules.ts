import { basename, join } from 'node:path';
import type { FixturePolicy } from '../../runner/host.ts';
import { toRelativePath } from '../../util/paths.ts';
import { getHomeDirectory } from '../../util/platform.ts';
import { INSTRUCTION_FILE_NAMES } from './launch.ts';
import { type ConfigSource, listProjectDirectories, readProjectSources, readUserSources } from './user-config.ts';

interface ReadRule {
  source: string;
  pattern: RegExp;
  isRestrictive: boolean;
}

/** In a pattern of OpenCode, `*` matches slashes too. */
function compileWildcard(pattern: string): RegExp {
  const expandedPattern = pattern.replace(/^(~|\$HOME)(?=\/)/, () => getHomeDirectory()).replaceAll('\\', '/');
  const source = expandedPattern.replace(/[*?]|[^*?]+/g, (text) =>
    text === '*' ? '.*' : text === '?' ? '.' : RegExp.escape(text),
  );
  return new RegExp(`^${source}$`, 's');
}

/** A text, such as `deny`, applies to every tool or path. */
const listEntries = (value: unknown) => Object.entries(typeof value === 'string' ? { '*': value } : Object(value));

function listReadRules(source: string, permission: unknown): ReadRule[] {
  return listEntries(permission)
    .filter(([toolPattern]) => compileWildcard(toolPattern).test('read'))
    .flatMap(([, rules]) => listEntries(rules))
    .map(([pattern, action]) => ({
      source,
      pattern: compileWildcard(pattern),
      // A user who confirms every read has not marked any file as private.
      isRestrictive: action === 'deny' || (action === 'ask' && pattern !== '*'),
    }));
}

/** The last rule that matches applies, and those of the agent follow all others. */
function orderReadRules(sources: ConfigSource[]): ReadRule[] {
  return [
    ...sources.flatMap(({ source, config }) => listReadRules(source, config.permission)),
    ...sources.flatMap(({ source, config }) => listReadRules(source, Object(config.agent).build?.permission)),
  ];
}

/** Also withholds the files that the `permission` of the user or the project does not let OpenCode read. */
export function addReadRules(policy: FixturePolicy, projectDirectory: string): FixturePolicy {
  return {
    ...policy,
    createRestrictionFinder(request) {
      const findBaseRestriction = policy.createRestrictionFinder(request);
      const rules = orderReadRules([...readUserSources(process.env), ...readProjectSources(request.workingDirectory)]);
      const [rootDirectory = projectDirectory] = listProjectDirectories(projectDirectory);
      return (path) => {
        const file = join(projectDirectory, path);
        const spellings = [path, toRelativePath(rootDirectory, file), file.replaceAll('\\', '/')];
        const rule = rules.findLast(({ pattern }) => spellings.some((spelling) => pattern.test(spelling)));
        // OpenCode loads an instruction file without a tool.
        const isWithheld = rule?.isRestrictive && !INSTRUCTION_FILE_NAMES.includes(basename(path));
        return isWithheld ? { cause: 'rule', source: rule.source } : findBaseRestriction(path);
      };
    },
  };
}
