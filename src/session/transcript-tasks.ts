import type { TranscriptTurn } from '../runner/transcripts.ts';
import { extractWords } from '../util/text/words.ts';

/** A self-contained request and its follow-up turns. The first task of a transcript may have no request. */
export type TranscriptTask = [TranscriptTurn, ...TranscriptTurn[]];

const MAX_TURNS_PER_TASK = 50;
const MIN_REQUEST_WORDS = 3;
/** In a prompt of at most this many words, a pronoun is assumed to refer to an earlier turn. */
const MAX_SHORT_PROMPT_WORDS = 8;
const ANALYZED_PROMPT_LENGTH = 300;

/** Converts patterns that are separated by commas or newlines to one regular-expression group. */
const toAlternation = (patterns: string) => `(?:${patterns.trim().replace(/\s*[,\n]\s*/g, '|')})`;

const CORRECTION_PHRASE = new RegExp(
  `^${toAlternation(String.raw`no\p{P}, no (not|don.?t|use|i)\b, nope, wrong, actually, wait\p{P}, stop\p{P}, don.?t\b, do not\b, instead, not (that|like|quite|what)`)}|` +
    String.raw`\b${toAlternation(`that.?s (not|wrong), that is (not|wrong), i (said|meant|told you), you (forgot|missed|broke|should have)`)}\b`,
  'iu',
);
const FOLLOW_UP_PHRASE = new RegExp(
  String.raw`^${toAlternation(`yes, yeah, yep, ok, okay, sure, thanks, thank you, great, good, perfect, cool, nice, and, but, also, then
    again, continue, proceed, go (on|ahead), keep going, carry on, try again, same, still, what about, how about, looks good`)}\b|` +
    String.raw`\b${toAlternation(String.raw`(the|as|see) above, as (before|discussed), the same (thing|for|way), you (just|said|suggested|mentioned|wrote|made|did)
    your (last|previous|plan|suggestion|changes?|fix), (that|this|first|second|third|last|other) (one|option), option \w, the rest`)}\b`,
  'i',
);
const PRONOUN = /\b(it|them|those|that)\b|\b(this|these)\W*$/i;
const SKILL_MENTION = /(?<=\s)\/([\w:-]+)(?![\w/:-]|\.\w)|(?<![\w:-])([\w:-]+)[`"']? skill\b/g;

export function isCorrection({ prompt = '', hasPriorResponse }: TranscriptTurn): boolean {
  return hasPriorResponse && CORRECTION_PHRASE.test(prompt);
}

/** Returns whether a prompt is understandable without the earlier turns. Only English follow-up phrases are detected. */
export function isSelfContained(turn: TranscriptTurn): boolean {
  const { prompt = '', hasPriorResponse } = turn;
  const wordCount = extractWords(prompt.slice(0, ANALYZED_PROMPT_LENGTH)).size;
  if (wordCount < MIN_REQUEST_WORDS) return false;
  if (!hasPriorResponse) return true;
  const hasUnresolvedPronoun = wordCount <= MAX_SHORT_PROMPT_WORDS && PRONOUN.test(prompt);
  return !(isCorrection(turn) || FOLLOW_UP_PHRASE.test(prompt) || hasUnresolvedPronoun);
}

/** Returns the prompt if it is self-contained and complete, so that it can be used as a query. */
export function getRequestText(turn: TranscriptTurn): string | undefined {
  return isSelfContained(turn) && !turn.isPromptIncomplete ? turn.prompt : undefined;
}

/** Returns the listed skill that the user requested by name, as in `/pdf` or "use the pdf skill". */
export function findInvokedSkill({ command, prompt = '', listedNameByAlias }: TranscriptTurn): string | undefined {
  const names = [command, ...prompt.matchAll(SKILL_MENTION).flatMap((match) => match.slice(1))];
  return names.map((name) => name && listedNameByAlias.get(name)).find(Boolean);
}

export function* groupTurnsIntoTasks(turns: Iterable<TranscriptTurn>): Generator<TranscriptTask> {
  let task: TranscriptTask | undefined;
  for (const turn of turns) {
    if (task && task.length < MAX_TURNS_PER_TASK && (!isSelfContained(turn) || findInvokedSkill(turn))) task.push(turn);
    else {
      if (task) yield task;
      task = [turn];
    }
  }
  if (task) yield task;
}
