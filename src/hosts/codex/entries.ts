import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { parseDocument } from 'yaml';
import type { EntryExplanation } from '../../runner/host.ts';
import type { ListingEntry } from '../../skills/listing-entry.ts';
import { parseSkill, readSkillText } from '../../skills/read-skill.ts';
import type { Skill } from '../../skills/skill.ts';
import { getStandardName, renderStandardEntry } from '../shared/standard-entries.ts';
import { parseStrictFrontMatter } from '../shared/strict-front-matter.ts';
import type { Workspace } from '../shared/workspace.ts';

export const MAX_DESCRIPTION_LENGTH = 1024;
const MAX_NAME_LENGTH = 64;
const METADATA_PATH = 'agents/openai.yaml';
const SKILL_MENTION = /\$([\w:-]+)/g;

const describeDrop = (cause: string) => `Codex drops the skill, because ${cause}`;

function isImplicitInvocationDisabled({ directory }: Skill): boolean {
  const file = join(directory, METADATA_PATH);
  return (
    existsSync(file) && parseDocument(readSkillText(file)).getIn(['policy', 'allow_implicit_invocation']) === false
  );
}

/** Only the policy is kept, because the rest of the file can declare MCP servers. */
export function readEntryFiles(skill: Skill): Record<string, string> {
  return isImplicitInvocationDisabled(skill)
    ? { [METADATA_PATH]: 'policy:\n  allow_implicit_invocation: false\n' }
    : {};
}

function explainDrop(skill: Skill): EntryExplanation | undefined {
  const text = renderStandardEntry(skill);
  if (text.startsWith('\ufeff'))
    return { line: 1, message: describeDrop('the file begins with a byte order mark. Save it as UTF-8 without one.') };
  const frontMatter = parseStrictFrontMatter(text);
  if ('cause' in frontMatter) return { line: frontMatter.line, message: describeDrop(frontMatter.cause) };
  if (isImplicitInvocationDisabled(skill))
    return {
      line: 1,
      message: `Codex hides the skill, because ${METADATA_PATH} sets allow_implicit_invocation to false. Remove that line.`,
    };
  if (getStandardName(skill).length > MAX_NAME_LENGTH)
    return { key: 'name', message: describeDrop(`its name has more than ${MAX_NAME_LENGTH} characters. Shorten it.`) };
  const description = frontMatter.document.get('description');
  if (!description) return { message: describeDrop('it has no description. Add "description:" to the front matter.') };
  return typeof description === 'object'
    ? { message: describeDrop('YAML parses the description as a list or a mapping. Put it in quotes.') }
    : undefined;
}

export function explainEntry(skill: Skill, entry: ListingEntry | undefined): EntryExplanation | undefined {
  if (!entry) return explainDrop(skill);
  const { length } = [...entry.text];
  if (length >= MAX_DESCRIPTION_LENGTH) return { message: 'Codex cuts a description at 1,024 characters. Shorten it.' };
  return {
    isOverBudget: true,
    message: `Codex shortens all descriptions to fit 2% of the context window. Shorten them, or install fewer skills.`,
  };
}

/** `$name` makes Codex add the skill's body to the request, with no choice by the model. */
export function findQueryProblem(query: string, { entries }: Workspace): string | undefined {
  const isSkillName = (name?: string) =>
    entries.values().some(({ path, content }) => getStandardName(parseSkill(content, path)) === name);
  const [mention] = query.matchAll(SKILL_MENTION).find(([, name]) => isSkillName(name)) ?? [];
  return mention && `${mention} makes Codex load that skill, which tests no description. Write a plain request.`;
}
