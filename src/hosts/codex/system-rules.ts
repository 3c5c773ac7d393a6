import { dirname, join } from 'node:path';
import { getStats, listChildren } from '../../skills/directories.ts';
import { readText } from '../../util/files.ts';
import { SYSTEM_CONFIG_FILE } from './user-config.ts';

const SYSTEM_RULES_DIRECTORY = join(dirname(SYSTEM_CONFIG_FILE), 'rules');
const MAX_FILE_MEGABYTES = 5;

/** Rule files are Starlark programs, so Codex itself evaluates their patterns. */
const PRELUDE = `def require_approval(pattern, *args, **kwargs):
    prefix_rule(pattern = pattern, decision = "prompt")
`;

/**
 * A command that a system rule allows would run without an approval, and outside the sandbox. The strictest matching
 * rule applies, so this returns a copy of each system rule file in which every rule requires an approval.
 */
export function createApprovalRules(): string[] {
  return listChildren(SYSTEM_RULES_DIRECTORY)
    .filter((file) => file.endsWith('.rules') && getStats(file)?.isFile())
    .map((file) => PRELUDE + readText(file, MAX_FILE_MEGABYTES).replaceAll(/\bprefix_rule\b/g, 'require_approval'));
}
