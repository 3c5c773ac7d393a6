import { join } from 'node:path';
import type { FixturePolicy } from '../../runner/host.ts';
import { getReadDenyRules, readSettings } from './settings.ts';
import { createRestrictionFinder } from './withheld-files/index.ts';

/** Settings and MCP servers would take effect, and skills are added as entries. Instruction files are kept. */
const CONFIGURATION_PATH = /(^|\/)(\.mcp\.json(\/|$)|\.claude(\/(?!CLAUDE\.md$|rules\/|agents\/|output-styles\/)|$))/i;

export function getFixturePolicy(projectDirectory: string): FixturePolicy {
  const denyRules = ['settings.json', 'settings.local.json']
    .flatMap((name) => getReadDenyRules(readSettings(join(projectDirectory, '.claude', name))))
    // The CLI would resolve a single leading slash against the directory of the run's settings file.
    .filter((rule) => !/^Read\(\/(?!\/)/.test(rule));
  return {
    denyRules,
    isExcluded: (path) => CONFIGURATION_PATH.test(path),
    createRestrictionFinder: (request) => createRestrictionFinder(projectDirectory, request),
  };
}
