import { toDisplayPath } from '../util/paths.ts';
import { formatListedText } from './listed-text.ts';
import type { ListingEntry } from './listing-entry.ts';
import type { FrontMatterIssue, Skill } from './skill.ts';

/** A difference between a skill's entry and what its author wrote. */
export interface ListingIssue {
  kind: FrontMatterIssue['kind'] | 'hidden' | 'needs-paths' | 'shadowed' | 'too-long' | 'bare-name';
  /** The front-matter key that causes the issue. */
  key: string;
  /** The line of SKILL.md that must change, if the host's adapter knows it. */
  line?: number;
  /** The cause and the remedy. */
  message: string;
  /** Whether the budget of the whole listing causes the issue, and not the skill's own length. */
  isOverBudget?: boolean;
}

const MAX_FRONT_MATTER_LENGTH = 65_536;

function explainMissingEntry({ routing }: Skill): ListingIssue {
  if (routing.paths) {
    const message = `the skill is hidden until the model accesses a file that matches ${routing.paths.join(', ')}. Remove paths to have it always listed.`;
    return { kind: 'needs-paths', key: 'paths', message };
  }
  if (formatListedText(routing).length > MAX_FRONT_MATTER_LENGTH) {
    const message = 'Claude Code skips a skill with over 64 KB of front matter. Shorten it.';
    return { kind: 'hidden', key: 'description', message };
  }
  return {
    kind: 'hidden',
    key: 'name',
    message: 'Claude Code does not list the skill. Check that no setting disables it. Managed settings apply too.',
  };
}

function compareEntryText(entry: ListingEntry, expectedText: string, maxLength: number): ListingIssue | undefined {
  if (entry.text === expectedText) return undefined;
  if (entry.text === '') {
    const message =
      "the listing is over its budget, so the model sees only the skill's name. Shorten the descriptions, or install fewer skills.";
    return { kind: 'bare-name', key: 'description', message, isOverBudget: true };
  }
  const listedText = entry.text.replace(/…$/, '');
  if (expectedText.startsWith(listedText) && expectedText.length <= maxLength) {
    const message =
      'the listing is over its budget, so the model sees only the start of the description. Shorten the descriptions, or install fewer skills.';
    return { kind: 'too-long', key: 'description', message, isOverBudget: true };
  }
  if (expectedText.startsWith(listedText)) {
    const message = `the model sees only the first ${listedText.length} of ${expectedText.length} characters. Shorten the description and when_to_use.`;
    return { kind: 'too-long', key: 'description', message };
  }
  return {
    kind: 'shadowed',
    key: 'name',
    message: `another skill is listed as "${entry.name}" instead. Rename one of them.`,
  };
}

function findEntryIssue(skill: Skill, entry: ListingEntry | undefined, maxLength: number): ListingIssue | undefined {
  if (skill.routing['disable-model-invocation']) {
    const message =
      'disable-model-invocation hides the skill from the model. Remove the key if the skill should trigger.';
    return { kind: 'hidden', key: 'disable-model-invocation', message };
  }
  if (skill.shadowingFile) {
    const message = `the command ${toDisplayPath(skill.shadowingFile)} is listed instead. Rename one of them.`;
    return { kind: 'shadowed', key: 'name', message };
  }
  return entry ? compareEntryText(entry, formatListedText(skill.routing), maxLength) : explainMissingEntry(skill);
}

/**
 * Returns the skill's front-matter issue, and then the issue with its entry. `entry` is undefined for an unlisted skill.
 * `maxLength` is the host's limit for one entry's text. The truncation of a shorter text is attributed to the budget.
 */
export function findListingIssues(skill: Skill, entry: ListingEntry | undefined, maxLength = 0): ListingIssue[] {
  const { frontMatterIssue } = skill;
  return [
    frontMatterIssue && { kind: frontMatterIssue.kind, key: 'description', message: frontMatterIssue.message },
    findEntryIssue(skill, entry, maxLength),
  ].filter((issue) => issue !== undefined);
}
