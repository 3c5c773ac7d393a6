import type { Omission } from '../../formats/omission.ts';
import { formatCount, formatList } from '../../util/text/format.ts';

const MAX_LISTED_FILES = 3;
const NOUNS = {
  'personal-skills': 'personal skill',
  'project-skills': 'project skill',
  plugins: 'plugin',
  agents: 'agent',
  instructions: 'instruction file',
  hooks: 'hook',
  'mcp-servers': 'MCP server',
};

function formatOmission({ kind, count, files }: Omission): string {
  if (kind === 'git-state') return 'git state';
  return files ? formatList(files, MAX_LISTED_FILES) : formatCount(count, NOUNS[kind]);
}

/** Groups the omissions by the flag that includes them: `2 plugins, 1 agent (--a); 1 hook (--b); 2 MCP servers`. */
export function formatOmissions(omissions: Omission[]): string {
  return [...Map.groupBy(omissions, ({ flag }) => flag)]
    .map(([flag, group]) => group.map(formatOmission).join(', ') + (flag ? ` (${flag})` : ''))
    .join('; ');
}
