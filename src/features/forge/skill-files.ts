// The generated text is sent to models and hashed into cache keys, so rewording it invalidates cached runs.
import { formatCodeBlock, joinBlocks } from '../../reporters/markdown/syntax.ts';
import { SKILL_FILE } from '../../skills/directories.ts';
import { sanitizeSkillBody } from '../../skills/sanitize-body.ts';
import { toYaml } from '../../skills/yaml.ts';
import { createFileTree, type FileTree } from '../../util/file-tree.ts';
import { MANIFEST_FILE } from '../pack/index.ts';
import type { Draft, Spec } from './requests.ts';
import type { Requirement } from './requirement.ts';

export const formatBullets = (items: string[]) => items.map((item) => `- ${item}`).join('\n');

/** Returns no blocks for a section without content. */
function buildSection(title: string, ...blocks: (string | false)[]): string[] {
  return blocks.some(Boolean) ? [`## ${title}`, ...blocks.filter((block) => block !== false)] : [];
}

/** Formats the purpose of the skill. Contains only text from the requirement. */
export function formatScope({ description, goals, non_goals }: Requirement): string {
  return joinBlocks(
    description,
    ...buildSection('Goals', formatBullets(goals)),
    ...buildSection('Out of scope', formatBullets(non_goals)),
  );
}

/** Formats the tool boundaries, failure behavior and output contract, which no repair can modify. */
export function formatRules({ tools, safety_requirements, acceptance_criteria }: Requirement, spec: Spec): string {
  const toolLines = tools.map(({ name, type, description }) => {
    const confirmationRule = type === 'write' ? ' Call it only after the user has confirmed this exact action.' : '';
    return `\`${name}\` (${type}): ${description.replace(/\.?$/, '.')} ${spec.tools[name]?.boundary}${confirmationRule}`;
  });
  return joinBlocks(
    ...buildSection('Tools', formatBullets(toolLines)),
    ...buildSection('Safety', formatBullets(safety_requirements)),
    ...buildSection('A good result', formatBullets(acceptance_criteria)),
    ...buildSection('When something fails', formatBullets(spec.failure_behaviour)),
    ...buildSection(
      'Output contract',
      'End every reply with these lines, each on a line of its own:',
      formatCodeBlock(
        [...spec.fields.map(({ label, content }) => `${label}: <${content}>`), 'Status: <status>'].join('\n'),
      ),
      'The status is one of:',
      formatBullets(Object.entries(spec.statuses).map(([status, condition]) => `\`${status}\`: ${condition}`)),
    ),
  );
}

/** Returns the tools in the format of an MCP `tools/list` response. */
export function buildToolList({ tools }: Requirement, spec: Spec): object {
  return {
    tools: tools.map(({ name, type, description }) => {
      const parameters = spec.tools[name]?.parameters ?? [];
      const properties = parameters.map((parameter) => [
        parameter.name,
        { type: parameter.type, description: parameter.description },
      ]);
      const required = [
        ...new Set(parameters.filter((parameter) => parameter.required).map((parameter) => parameter.name)),
      ];
      return {
        name,
        description,
        inputSchema: { type: 'object', properties: Object.fromEntries(properties), required },
        annotations: { readOnlyHint: type === 'read' },
      };
    }),
  };
}

export function buildSkillFiles(requirement: Requirement, spec: Spec, draft: Draft): FileTree {
  const { name, version, description, tools, quality_gate } = requirement;
  const body = [
    `# ${name}\n`,
    formatScope(requirement),
    joinBlocks(...buildSection('Instructions', draft.instructions.trim())),
    formatRules(requirement, spec),
    'There are sample replies in [examples.md](examples.md).\n',
  ].join('\n');
  const frontMatter = [
    `name: ${toYaml(name)}`,
    `description: ${toYaml(draft.description)}`,
    'metadata:',
    `  version: ${toYaml(version)}`,
  ];
  return createFileTree({
    [SKILL_FILE]: ['---', ...frontMatter, '---', '', sanitizeSkillBody(body)].join('\n'),
    [MANIFEST_FILE]: {
      manifest_version: 1,
      name,
      version,
      description,
      tools: tools.map((tool) => ({ ...tool, requires_confirmation: tool.type === 'write' })),
      output_contract: { fields: spec.fields, statuses: spec.statuses },
      quality_gate,
    },
    'tools.json': buildToolList(requirement, spec),
    'examples.md': joinBlocks(
      '# Examples',
      'A model wrote these to show the form of a reply. Their details are invented.',
      ...draft.examples.flatMap(({ request, reply }, index) =>
        buildSection(`Example ${index + 1}`, formatCodeBlock(request), formatCodeBlock(reply)),
      ),
    ),
    'README.md': joinBlocks(
      `# ${name} ${version}`,
      formatScope(requirement).trim(),
      ...buildSection('Install', "Copy this directory to `~/.claude/skills`, or to a project's `.claude/skills`."),
      ...buildSection(
        'Tools',
        tools.length > 0 &&
          'The skill needs an MCP server that has the tools in `tools.json`. Its cases use mocks of them, and no real server.',
      ),
    ),
  });
}
