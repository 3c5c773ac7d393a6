import type { ContentBlock } from './protocol.ts';

export const WRITE_TOOLS = ['Write', 'Edit', 'MultiEdit', 'NotebookEdit'];

const DETAIL_KEYS = ['command', 'file_path', 'skill', 'pattern', 'url', 'query', 'description'];

/** Returns the command, path or skill name of a tool call. The CLI has not validated `input` yet, so it can be anything. */
export function getToolDetail({ name, input }: Pick<ContentBlock, 'name' | 'input'>): string {
  const keys = name === 'Skill' ? ['skill'] : name === 'Read' ? ['file_path'] : DETAIL_KEYS;
  return keys.map((key) => input?.[key]).find((value) => typeof value === 'string') ?? '';
}

/** Returns the name that a Skill call passes, without the optional leading slash. Undefined for any other block. */
export function getCalledSkillName(block: Pick<ContentBlock, 'name' | 'input'>): string | undefined {
  return (block.name === 'Skill' && getToolDetail(block).trim().replace(/^\//, '')) || undefined;
}
