import { join } from 'node:path';
import { z } from 'zod';
import type { TaskRecord } from '../../formats/harvest.ts';
import { generateStructuredOutput } from '../../runner/structured-output.ts';
import type { Session } from '../../session/session.ts';
import { MAX_DESCRIPTION_LENGTH, normalizeWhitespace } from '../../skills/description.ts';
import { SKILL_FILE } from '../../skills/directories.ts';
import { formatListedText, removeInvisibleCharacters } from '../../skills/listed-text.ts';
import { parseSkill } from '../../skills/read-skill.ts';
import { sanitizeSkillBody } from '../../skills/sanitize-body.ts';
import type { Skill } from '../../skills/skill.ts';
import { toYaml } from '../../skills/yaml.ts';
import { toJson } from '../../util/files.ts';
import { hashJson } from '../../util/hash.ts';
import { redactText } from '../../util/secrets.ts';
import { findSimilarSkills, suggestQueries } from '../suggest/index.ts';

export const DRAFT_EVAL_SET_PATH = 'evals/triggers.json';

const MAX_RECORDS_IN_PROMPT = 8;
export const SUGGESTION_COUNTS = { positives: 5, negatives: 6 };
const MAX_NAME_LENGTH = 64;
const MAX_BODY_LENGTH = 30_000;
const MAX_REASON_LENGTH = 300;
const WINDOWS_DEVICE_NAME = /^(con|prn|aux|nul|(com|lpt)\d)$/;

const answerSchema = z.object({
  worth_keeping: z.boolean(),
  why: z.string(),
  name: z.string().default(''),
  description: z.string().default(''),
  body: z.string().default(''),
});

/** Returns a name that the Agent Skills specification allows, and that is safe as one path segment. */
export function toSafeName(proposedName: string): string {
  const words = proposedName.toLowerCase().match(/[a-z\d]+/g) ?? [];
  const name = words.join('-').slice(0, MAX_NAME_LENGTH).replace(/-$/, '');
  return name && !WINDOWS_DEVICE_NAME.test(name) ? name : `auto-${hashJson(proposedName).slice(0, 8)}`;
}

/** Transcripts can contain a prompt injection, so the model supplies three values and no front matter key. */
export function renderSkill(
  { name, description, body }: Record<'name' | 'description' | 'body', string>,
  status: 'active' | 'simulated',
): string {
  const plainDescription = normalizeWhitespace(removeInvisibleCharacters(description).replace(/[<>]/g, ' '));
  const frontMatter = [
    `name: ${toYaml(toSafeName(name))}`,
    `description: ${toYaml(plainDescription.slice(0, MAX_DESCRIPTION_LENGTH))}`,
    'metadata:',
    '  author: auto',
    `  created: "${Temporal.Now.plainDateISO('UTC')}"`,
    '  version: "1"',
    `  status: ${status}`,
  ];
  return ['---', ...frontMatter, '---', '', sanitizeSkillBody(body.slice(0, MAX_BODY_LENGTH).trim()), ''].join('\n');
}

/** Requests a skill for a recurring task. The model can decline, and `skipReason` then says why. */
export async function draftSkill(
  session: Session,
  records: TaskRecord[],
  existingSkills: Skill[],
): Promise<Skill | { skipReason: string }> {
  const latestRecords = records.slice(-MAX_RECORDS_IN_PROMPT).map(({ why, prompt, steps }) => ({ why, prompt, steps }));
  const similarSkills = findSimilarSkills(latestRecords.map(({ prompt }) => prompt).join(' '), existingSkills);
  const data = {
    count: records.length,
    episodes: latestRecords,
    existing: similarSkills.map(({ listedName, routing }) => ({
      name: listedName,
      description: formatListedText(routing),
    })),
  };
  const { answer } = await generateStructuredOutput(session, { role: 'drafter', data, schema: answerSchema });
  const [reason = '', name = '', description = '', body = ''] = [
    answer.why,
    answer.name,
    answer.description,
    answer.body,
  ].map((text) => redactText(text));
  if (!answer.worth_keeping) return { skipReason: normalizeWhitespace(reason).slice(0, MAX_REASON_LENGTH) };
  if (!/\p{L}/u.test(description) || !body.trim())
    return { skipReason: 'the model returned no description or no body' };
  const source = renderSkill({ name, description, body }, session.isSimulated ? 'simulated' : 'active');
  return parseSkill(source, join(toSafeName(name), SKILL_FILE));
}

/** Returns the text of each file by relative path. The eval set contains `prompts` and queries from the model. */
export async function buildDraftFiles(session: Session, skill: Skill, prompts: string[], competitors: Skill[]) {
  const suggestions = await suggestQueries(session, skill, competitors, {
    ...SUGGESTION_COUNTS,
    existingQueries: prompts,
  });
  const rows = [
    ...prompts.map((query) => ({ query, should_trigger: true, note: 'harvested: the skill was drafted from it' })),
    ...suggestions.map(({ query, should_trigger, note }) => ({ query, should_trigger, note })),
  ];
  return { [SKILL_FILE]: skill.source, [DRAFT_EVAL_SET_PATH]: toJson(rows) };
}
