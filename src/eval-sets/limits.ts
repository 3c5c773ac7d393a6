export const MAX_MEGABYTES = 20;
export const MAX_ROWS = 20_000;
/** Limits rows multiplied by skills, because `expected_skill` labels its query for every skill under test. */
export const MAX_LABELS = 1_000_000;
export const MAX_QUERY_LENGTH = 20_000;
export const MAX_PRIOR_MESSAGES = 200;
/** About 50,000 tokens, which leaves room in the context window, so that the host does not compact the conversation. */
export const MAX_CONVERSATION_LENGTH = 200_000;
export const MAX_DEPTH = 32;
export const MAX_YAML_ALIASES = 100;

/** Rows are counted after parsing. These two limits stop a parser early on a file that far exceeds `MAX_ROWS`. */
export const MAX_JSON_VALUES = 20 * MAX_ROWS;
export const MAX_YAML_TOKENS = 75 * MAX_ROWS;

/** `unit` is a plural noun, such as `rows`. */
export function formatLimit(limit: number, unit: string): string {
  return `exceeds the limit of ${limit.toLocaleString('en')} ${unit}`;
}

export const ROW_LIMIT_MESSAGE = `the file ${formatLimit(MAX_ROWS, 'rows')}. Use a smaller eval set.`;
export const DEPTH_LIMIT_MESSAGE = `the nesting depth ${formatLimit(MAX_DEPTH, 'levels')}.`;
