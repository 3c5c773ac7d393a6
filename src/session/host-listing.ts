import type { HostAdapter, HostEnvironment, Preflight } from '../runner/host.ts';
import type { ListingEntry } from '../skills/listing-entry.ts';
import type { ListingIssue } from '../skills/listing-issues.ts';
import { findListingIssues } from '../skills/listing-issues.ts';
import type { Skill } from '../skills/skill.ts';

const collapseWhitespace = (text: string) => text.replace(/\s+/g, ' ').trim();

function compareEntry(hostName: string, skill: Skill, entry: ListingEntry | undefined): ListingIssue | undefined {
  const key = 'description';
  if (!entry) return { kind: 'hidden', key, message: `${hostName} does not list the skill. Check its front matter.` };
  const description = collapseWhitespace(skill.routing.description);
  const listedText = collapseWhitespace(entry.text);
  if (listedText === '') {
    const message = `${hostName} lists only the skill's name. Shorten the descriptions, or install fewer skills.`;
    return { kind: 'bare-name', key, message, isOverBudget: true };
  }
  const prefix = listedText.replace(/(…|\.{3})$/, '');
  if (listedText === description || prefix.length >= description.length || !description.startsWith(prefix))
    return undefined;
  const message = `${hostName} lists only the first ${prefix.length} of ${description.length} characters. Shorten the description.`;
  return { kind: 'too-long', key, message };
}

/** Returns the differences between the entry of `skill` in the listing of a host, and what its author wrote. */
export function findHostListingIssues(
  adapter: HostAdapter,
  { maxEntryLength, omittedDescriptions }: Preflight,
  skill: Skill,
  entry: ListingEntry | undefined,
): ListingIssue[] {
  if (!adapter.explainEntry) return findListingIssues(skill, entry, maxEntryLength);
  if (entry && omittedDescriptions) return [];
  const issue = compareEntry(adapter.displayName, skill, entry);
  if (issue) return [{ ...issue, ...adapter.explainEntry(skill, entry) }];
  // Every YAML parser ends a plain description at " #". The other front-matter issues are specific to Claude Code.
  return skill.frontMatterIssue?.kind === 'cut-at-hash' ? [{ ...skill.frontMatterIssue, key: 'description' }] : [];
}

/** Says that the listing of a host has no descriptions, and how to add them. */
export function describeOmittedDescriptions({ displayName }: HostAdapter, hostOption: string): string {
  return `${displayName} lists skills without their descriptions by default, so only a skill's name can make it trigger. To list them, pass --host-option ${hostOption}`;
}

/** Returns what limits the comparability of the results of `environment` with those of other hosts. */
export function listHostNotes(adapter: HostAdapter, { preflight }: HostEnvironment): string[] {
  return [
    preflight.omittedDescriptions && describeOmittedDescriptions(adapter, preflight.omittedDescriptions.hostOption),
    !adapter.capabilities.workspaceReads &&
      `On ${adapter.displayName}, the model cannot read the workspace before it chooses a skill, so its recall can be lower than in real use.`,
  ].filter((note) => typeof note === 'string');
}
