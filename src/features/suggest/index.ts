export { formatFilterArguments } from '../../session/skill-filter.ts';
export type { SuggestOptions } from './options.ts';
export { planSuggestions, suggest } from './suggest.ts';
export {
  findSimilarSkills,
  isQuery,
  MAX_SUGGESTION_REQUESTS,
  type SuggestionCounts,
  suggestQueries,
} from './suggest-queries.ts';
