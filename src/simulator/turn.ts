import seedrandom from 'seedrandom';
import type { ListingEntry } from '../skills/listing-entry.ts';
import { extractStems } from '../util/text/words.ts';
import { selectSkill } from './routing.ts';

/** One model request of a trigger run, independent of the wire protocol. */
export interface SimulatedTurn {
  /** The value of `--seed`. */
  seed: number;
  /** Identifies the purpose and repeat index of the run, so that each repeat has its own reproducible noise. */
  sampleId: string;
  query: string;
  listing: ListingEntry[];
  /** The texts of the instruction files and the outputs of hooks. */
  contextTexts?: string[];
  /** What the user wrote before the query. */
  priorPrompts?: string[];
  isFirstTurn: boolean;
  hasActivatedSkill: boolean;
}

/** Each host translates an action to its own tool call or message. */
export type SimulatedAction =
  { type: 'list-files' } | { type: 'activate-skill'; skillName: string } | { type: 'respond'; text: string };

const LIST_FILES_PROBABILITY = 0.2;
/** A query with so few content words, such as "yes, do that", continues the topic of the preceding prompt. */
const MAX_FOLLOW_UP_STEM_COUNT = 2;

/** Returns the next action of the simulated model. Equal inputs produce equal actions. */
export function simulateTurn(turn: SimulatedTurn): SimulatedAction {
  const { seed, sampleId, query, listing, isFirstTurn, hasActivatedSkill, contextTexts = [], priorPrompts = [] } = turn;
  const random = seedrandom(`${seed}/${sampleId}\n${query}`);
  // The first number is consumed on every turn, so that listing files does not change which skill is selected.
  if (random() < LIST_FILES_PROBABILITY && isFirstTurn) return { type: 'list-files' };
  const isFollowUp = extractStems(query).size <= MAX_FOLLOW_UP_STEM_COUNT;
  const topic = [...(isFollowUp ? priorPrompts.slice(-1) : []), query].join('\n');
  const skillName = hasActivatedSkill
    ? undefined
    : selectSkill(topic, listing, random, [...contextTexts, ...priorPrompts]);
  return skillName ? { type: 'activate-skill', skillName } : { type: 'respond', text: 'This is a simulated answer.' };
}
