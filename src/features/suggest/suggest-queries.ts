import { z } from 'zod';
import type { Suggestion } from '../../formats/suggest.ts';
import { generateStructuredOutput } from '../../runner/structured-output.ts';
import { SUGGESTION_COUNT_OPTIONS } from '../../session/options.ts';
import type { Session } from '../../session/session.ts';
import { normalizeWhitespace } from '../../skills/description.ts';
import { formatListedText } from '../../skills/listed-text.ts';
import type { Skill } from '../../skills/skill.ts';
import { areNearDuplicates, extractWords } from '../../util/text/words.ts';

export interface SuggestionCounts {
  /** The number of queries that should trigger. */
  positives?: number;
  /** The number of near misses that should not trigger. */
  negatives?: number;
  /** Queries that the suggestions must not duplicate. */
  existingQueries?: string[];
}

/** The start of each suggestion's note, which records the source of its label in the user's file. */
export const NOTE_PREFIX = { simulated: 'simulated', model: 'model-labelled' } as const;

export const MAX_PROMPT_COMPETITORS = 30;
const MAX_PROMPT_BODY_LENGTH = 24_000;
const MAX_PROMPT_QUERIES = 100;
const MAX_PROMPT_QUERY_LENGTH = 300;
const MAX_REASON_LENGTH = 300;
const MAX_QUERY_LENGTH = 2000;
/** The second request replaces the suggestions of the first that were rejected. */
export const MAX_SUGGESTION_REQUESTS = 2;
/** Matches a slash or shell command, a spreadsheet formula, or a mention of a file outside the workspace. */
const SPECIAL_SYNTAX = /^[/!=+@-]|\s@"?[/~.]/;

const responseSchema = z.object({
  queries: z.array(
    z.object({
      query: z.string(),
      should_trigger: z.boolean(),
      belongs_to: z.string().nullish(),
      why: z.string(),
    }),
  ),
});

/** Whether `text` is a natural-language request that is safe to write to an eval set and to send to a host. */
export function isQuery(text: string): boolean {
  return text.length <= MAX_QUERY_LENGTH && !SPECIAL_SYNTAX.test(text);
}

/** Returns the competitors that share the most words with `text`, because the model is most likely to confuse those. */
export function findSimilarSkills(text: string, competitors: Skill[]): Skill[] {
  const words = extractWords(text);
  return competitors
    .filter(({ routing }) => !routing['disable-model-invocation'])
    .map((skill) => ({
      skill,
      sharedWordCount: extractWords(formatListedText(skill.routing)).intersection(words).size,
    }))
    .sort((a, b) => b.sharedWordCount - a.sharedWordCount)
    .slice(0, MAX_PROMPT_COMPETITORS)
    .map(({ skill }) => skill);
}

function describeSkill({ listedName, routing }: Skill) {
  return { name: listedName, description: formatListedText(routing) };
}

/** Returns undefined if the query is invalid, or if `belongs_to` contradicts the label. */
function parseSuggestion(
  { query: rawQuery, should_trigger, belongs_to, why }: z.infer<typeof responseSchema>['queries'][number],
  skill: Skill,
  competitors: Skill[],
  notePrefix: string,
): Suggestion | undefined {
  const query = normalizeWhitespace(rawQuery);
  const competitorName = competitors.find(({ listedName }) => listedName === belongs_to)?.listedName;
  const isContradictory = should_trigger ? competitorName !== undefined : belongs_to === skill.listedName;
  if (isContradictory || !isQuery(query)) return undefined;
  const note = [notePrefix, normalizeWhitespace(why.slice(0, MAX_REASON_LENGTH))].filter(Boolean).join(': ');
  return { query, should_trigger, ...(competitorName && { instead: competitorName }), note };
}

/** Generates labeled queries for `skill`, positives first. Can return fewer than `counts` requests. */
export async function suggestQueries(
  session: Session,
  skill: Skill,
  competitors: Skill[],
  counts: SuggestionCounts = {},
): Promise<Suggestion[]> {
  const existingQueries = counts.existingQueries ?? [];
  const similarSkills = findSimilarSkills(formatListedText(skill.routing), competitors);
  const notePrefix = session.isSimulated ? NOTE_PREFIX.simulated : NOTE_PREFIX.model;
  const existingWordSets = existingQueries.map(extractWords);
  const suggestions: Suggestion[] = [];
  const missingCounts = {
    positives: counts.positives ?? SUGGESTION_COUNT_OPTIONS.positives.default,
    negatives: counts.negatives ?? SUGGESTION_COUNT_OPTIONS.negatives.default,
  };

  for (let requestCount = 0; requestCount < MAX_SUGGESTION_REQUESTS; requestCount++) {
    if (missingCounts.positives + missingCounts.negatives === 0) break;
    const data = {
      ...describeSkill(skill),
      body: skill.body.slice(0, MAX_PROMPT_BODY_LENGTH),
      competitors: similarSkills.map(describeSkill),
      existing: [...existingQueries, ...suggestions.map(({ query }) => query)]
        .slice(-MAX_PROMPT_QUERIES)
        .map((query) => query.slice(0, MAX_PROMPT_QUERY_LENGTH)),
      ...missingCounts,
    };
    const { answer } = await generateStructuredOutput(session, { role: 'suggester', data, schema: responseSchema });
    for (const row of answer.queries) {
      const className = row.should_trigger ? 'positives' : 'negatives';
      const suggestion = parseSuggestion(row, skill, similarSkills, notePrefix);
      if (!suggestion || missingCounts[className] === 0) continue;
      const words = extractWords(suggestion.query);
      if (words.size === 0 || existingWordSets.some((existingWords) => areNearDuplicates(words, existingWords)))
        continue;
      existingWordSets.push(words);
      suggestions.push(suggestion);
      missingCounts[className]--;
    }
  }
  return suggestions.sort((a, b) => Number(b.should_trigger) - Number(a.should_trigger));
}
