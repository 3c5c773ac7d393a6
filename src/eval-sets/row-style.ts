import type { EvalCase } from '../formats/eval-case.ts';
import type { Suggestion } from '../formats/suggest.ts';
import { hashJson } from '../util/hash.ts';
import { getEntries, type MappingEntry } from './document.ts';
import type { CopiedRow } from './edit-tree.ts';
import {
  type AliasKind,
  matchesAlias,
  matchesAnyAlias,
  normalizeKey,
  parseBoolean,
  QUERY_KEYS,
} from './key-aliases.ts';

/** A query to add to the eval set of a skill. */
export interface NewRow extends Suggestion, EvalCase {
  /** Set for a row that moves from another list. */
  copy?: CopiedRow;
  split?: 'train' | 'test';
}

/** The conventions of one file. */
export interface RowStyle {
  /** The entries of all of its rows. */
  entries: MappingEntry[];
  /** The listed name of the skill that the new rows are for. */
  skillName: string;
  /** If false, an `expected_skill` next to a boolean label names the skill that the label applies to. */
  usesExpectedSkills: boolean;
  /** Returns the name that the file uses for a skill. */
  formatSkillName(listedName: string): string;
}

const BOOLEAN_SPELLINGS = [
  ['trigger', 'no-trigger'],
  ['yes', 'no'],
  ['positive', 'negative'],
];

function isBooleanLabel([key, value]: MappingEntry): boolean {
  return (
    matchesAnyAlias(['shouldTrigger', 'shouldNotTrigger'], key) ||
    (matchesAlias('genericLabel', key) && parseBoolean(value) !== undefined)
  );
}

/** Prefers a spelling of `label` from `existingValues`, then the counterpart of `templateValue`. */
function formatBoolean(label: boolean, templateValue: unknown, existingValues: unknown[]): unknown {
  const spellings = BOOLEAN_SPELLINGS.find((pair) =>
    pair.map(normalizeKey).includes(normalizeKey(String(templateValue))),
  );
  return existingValues.find((value) => parseBoolean(value) === label) ?? spellings?.[label ? 0 : 1] ?? label;
}

/**
 * Formats `row` with the keys and spellings of `templateRow`. Only the id and label keys are copied, because the values
 * of other keys are unknown. `index` is the index of `row` among the new rows, and keeps numeric ids unique.
 */
export function formatRowInStyle(
  templateRow: unknown,
  row: NewRow,
  index: number,
  style: RowStyle,
): Record<string, unknown> {
  const templateEntries = getEntries(templateRow);
  const templateKeys = templateEntries.map(([key]) => key);
  const queryKey =
    QUERY_KEYS.map((kind) => templateKeys.find((key) => matchesAlias(kind, key))).find(Boolean) ?? 'query';
  const findKey = (kind: AliasKind) => style.entries.find(([key]) => matchesAlias(kind, key))?.[0];
  const hasBooleanLabel = templateEntries.some(isBooleanLabel);
  const expectationKey = templateEntries.find(
    ([key, value]) => matchesAnyAlias(['expectedSkill', 'requiredSkill'], key) && String(value ?? '') !== '',
  )?.[0];
  const hasExpectedSkill = expectationKey !== undefined && style.usesExpectedSkills;
  const expectedSkill = row.should_trigger ? style.skillName : row.instead;
  const getExistingValues = (key: string) =>
    style.entries.filter((entry) => entry[0] === key).map(([, value]) => value);

  function createId(templateId: unknown): number | string {
    if (!/^\d+$/.test(String(templateId))) return `suggested-${hashJson(row.query).slice(0, 6)}`;
    return getExistingValues('id').reduce((maxId: number, id) => Math.max(maxId, Number(id) || 0), 0) + 1 + index;
  }

  /** Returns undefined for a key that the new row omits. */
  function createValue(key: string, templateValue: unknown): unknown {
    if (key === queryKey) return row.query;
    if (key === 'id') return createId(templateValue);
    if (isBooleanLabel([key, templateValue])) {
      // Next to an expected skill, the boolean specifies whether any skill should trigger.
      const shouldTrigger = hasExpectedSkill ? expectedSkill !== undefined : row.should_trigger;
      const label = matchesAlias('shouldNotTrigger', key) ? !shouldTrigger : shouldTrigger;
      return formatBoolean(label, templateValue, getExistingValues(key));
    }
    if (matchesAlias('skill', key) && hasBooleanLabel) return templateValue;
    if (key === expectationKey && hasBooleanLabel && !hasExpectedSkill) return templateValue;
    if (!matchesAnyAlias(['expectedSkill', 'requiredSkill', 'genericLabel', 'skill'], key)) return undefined;
    if (hasBooleanLabel && !hasExpectedSkill) return undefined;
    if (Array.isArray(templateValue)) return expectedSkill ? [style.formatSkillName(expectedSkill)] : [];
    if (expectedSkill) return style.formatSkillName(expectedSkill);
    return getExistingValues(key).find((value) => value === '' || matchesAlias('noSkill', String(value))) ?? null;
  }

  const entries = templateEntries
    .map(([key, value]) => [key, createValue(key, value)])
    .filter(([, value]) => value !== undefined);
  return {
    ...Object.fromEntries(entries),
    [queryKey]: row.query,
    ...(row.prior_messages && { [findKey('priorMessages') ?? 'prior_messages']: row.prior_messages }),
    ...(row.note !== '' && { [findKey('note') ?? 'note']: row.note }),
  };
}
