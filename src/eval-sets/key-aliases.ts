import { getEntries, isBlank, isMapping, type MappingEntry } from './document.ts';

/** Case, spaces and punctuation are ignored in keys and labels: `Should Trigger?` equals `should_trigger`. */
export function normalizeKey(key: string): string {
  return key
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_.:?*'’-]/g, '');
}

/** The accepted spellings of each kind of key or value, separated by whitespace. */
const ALIASES = {
  // Keys of a row. The query is the first of `query`, `text` and `task` that is present: next to `prompt`, `intent` is a category.
  query: 'query prompt q user_query user_prompt',
  text: 'text input question phrase utterance message user_message user_input request',
  task: 'intent task',
  shouldTrigger: `should_trigger trigger triggers should_fire should_activate should_invoke should_match expect_trigger
    expected_trigger expect_activation expected_activation`,
  shouldNotTrigger: 'should_not_trigger shouldnt_trigger should_not_fire should_not_activate should_not_invoke',
  /** The value is either a boolean or the name of the expected skill. */
  genericLabel: 'expected expect label expected_result',
  expectedSkill: 'expected_skill expect_skill expected_skills expect_skills expected_route expect_route',
  requiredSkill: 'required_skills required_skill',
  excludedSkill: `expected_not_skills expected_not_skill not_skills forbidden_skills forbidden_skill disallowed_skills
    disallowed_skill forbid`,
  optionalSkill: 'ambiguous_with acceptable_skills acceptable_skill optional_skills optional_skill',
  skill: 'skill skill_name target_skill',
  note: 'note notes why reason rationale comment',
  split: 'split',
  priorMessages:
    'prior_messages history conversation messages conversation_history chat_history previous_messages prior_turns',
  files: 'files',
  /** Not read, although the author may expect it to affect the run. */
  unreadContext: `context setup system system_prompt preconditions given fixture attachments cwd workspace env turns
    follow_up follow_ups skip disabled enabled xfail`,
  /** Marks a row that tests the quality of the output, not triggering. */
  outputAssertion: 'expected_output expected_behavior expectations assertions',

  // Keys of the mappings that contain rows.
  positives: 'should_trigger should_fire should_activate should_match trigger triggers must_trigger positive positives',
  negatives: `should_not_trigger shouldnt_trigger should_not_fire should_not_activate should_not_match no_trigger
    non_triggers must_not_trigger negative negatives hard_negatives near_miss near_misses near_neighbor near_neighbors`,
  skillGroups: 'skills by_skill',
  groupName: 'name',
  metadata: 'tags keywords metadata meta config defaults models files notes',

  // Values.
  true: 'true t yes y 1 1.0 on ✓ ✔ ✅ trigger triggers triggered should_trigger fire activate should_activate positive',
  false: `false f no n 0 0.0 off ✗ ✘ ❌ no_trigger not_trigger not_triggered should_not_trigger dont_trigger
    do_not_trigger no_fire no_activate not_activate no_activation should_not_activate negative`,
  noSkill: 'none null no_skill no_route n/a',
  train: 'train training',
  test: 'test validation val valid holdout held_out',
};

export type AliasKind = keyof typeof ALIASES;

export const QUERY_KEYS: AliasKind[] = ['query', 'text', 'task'];
const SKILL_LABEL_KEYS: AliasKind[] = ['expectedSkill', 'requiredSkill', 'excludedSkill'];
/** The keys whose value is a list of skill names, and not of rows. */
export const SKILL_LIST_KEYS: AliasKind[] = [...SKILL_LABEL_KEYS, 'optionalSkill'];
export const EXPLICIT_LABEL_KEYS: AliasKind[] = ['shouldTrigger', 'shouldNotTrigger', ...SKILL_LABEL_KEYS];
export const LABEL_KEYS: AliasKind[] = [...EXPLICIT_LABEL_KEYS, 'genericLabel', 'skill'];

const KINDS_BY_ALIAS = new Map<string, AliasKind[]>();
for (const [kind, aliases] of Object.entries(ALIASES) as [AliasKind, string][]) {
  for (const alias of new Set(aliases.split(/\s+/).map(normalizeKey))) KINDS_BY_ALIAS.getOrInsert(alias, []).push(kind);
}

const LIST_NOUNS = 'evals?|evaluations?|tests?|cases?|queries|prompts|phrases|questions|examples|set';
const LIST_SUFFIX = new RegExp(`(${LIST_NOUNS})$`);
const WRAPPER_KEY = new RegExp(
  `^(${LIST_NOUNS}|trigger(ing)?|routing|activation|data(set)?|items|rows|records|entries|fixtures|scenarios|samples|tasks|results){1,3}$`,
);

export function getAliasKinds(text: string): AliasKind[] {
  return KINDS_BY_ALIAS.get(normalizeKey(text)) ?? [];
}

export function matchesAlias(kind: AliasKind, text: string): boolean {
  return getAliasKinds(text).includes(kind);
}

export function matchesAnyAlias(kinds: AliasKind[], text: string): boolean {
  return getAliasKinds(text).some((kind) => kinds.includes(kind));
}

/** Also accepts a list noun after the alias, as in `should_trigger_prompts` and `test_set`. */
export function matchesListAlias(kind: AliasKind, key: string): boolean {
  return matchesAlias(kind, key) || matchesAlias(kind, normalizeKey(key).replace(LIST_SUFFIX, ''));
}

export function hasAliasKey(value: unknown, kinds: AliasKind[]): boolean {
  return getEntries(value).some(([key]) => matchesAnyAlias(kinds, key));
}

/** Distinguishes a conversation from a list of rows or of revisions under the same key. */
export function isMessageListEntry([key, value]: MappingEntry): boolean {
  const hasRole = (item: unknown) => getEntries(item).some(([itemKey]) => normalizeKey(itemKey) === 'role');
  return matchesAlias('priorMessages', key) && Array.isArray(value) && value.some(hasRole);
}

/** Whether `key` only introduces the rows, like `cases`, `eval_queries` or `triggerTests`. */
export function isWrapperKey(key: string): boolean {
  return WRAPPER_KEY.test(normalizeKey(key));
}

/** Whether `key` names a section of an eval set and not a skill, like `edge_cases` or `japanese_queries`. */
export function isSectionKey(key: string): boolean {
  return /(cases|queries|prompts)$/.test(normalizeKey(key));
}

/** Returns undefined if `value` is not an alias of true or false. */
export function parseBoolean(value: unknown): boolean | undefined {
  if (typeof value === 'boolean') return value;
  if (typeof value !== 'string' && typeof value !== 'number') return undefined;
  const text = String(value);
  // `normalizeKey` removes signs and decimal points, so it would turn -1 into an alias of true.
  if (/\d/.test(text) && !/^[01](\.0)?$/.test(text.trim())) return undefined;
  if (matchesAlias('true', text)) return true;
  return matchesAlias('false', text) ? false : undefined;
}

export function isEmptyValue(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  if (isMapping(value)) return value.size === 0;
  return isBlank(value) || /^(-|\[\]|\{\})$/.test(String(value)) || matchesAlias('noSkill', String(value));
}
