import type { InspectFinding } from '../../formats/inspect.ts';
import type { ListingCapture, SkillOverride } from '../../runner/host-configuration.ts';
import { explainByOverride } from '../../runner/host-configuration.ts';
import { capitalizeMessage, createProblem, locateKey } from '../../skills/findings.ts';
import type { LoadedSkill } from '../../skills/inventory.ts';
import { formatListedText } from '../../skills/listed-text.ts';
import type { ListingEntry } from '../../skills/listing-entry.ts';
import { findListingIssues } from '../../skills/listing-issues.ts';
import type { Skill } from '../../skills/skill.ts';
import { toDisplayPath } from '../../util/paths.ts';

interface ListingContext {
  capture: ListingCapture;
  overrides?: ReadonlyMap<string, SkillOverride>;
  hostName: string;
}

const OVER_BUDGET_HINT = 'The listing is over its budget, so installing fewer skills can also help.';

/** `isShadowed` means that another finding already explains why the skill has no entry. */
function checkEntry(
  skill: Skill,
  entry: ListingEntry | undefined,
  isShadowed: boolean,
  { capture, overrides, hostName }: ListingContext,
): InspectFinding[] {
  return findListingIssues(skill, entry).flatMap((issue) => {
    const { kind, key, message } = issue;
    const location = locateKey(skill, key);
    if (kind === skill.frontMatterIssue?.kind)
      return createProblem(kind, { ...location, line: skill.frontMatterIssue.line }, message);
    const hasUnknownCause = kind === 'hidden' && key === 'name';
    if (hasUnknownCause && (isShadowed || skill.routing.description === '')) return [];
    const override = explainByOverride(issue, skill, overrides);
    const code = kind === 'needs-paths' ? 'hidden' : kind;
    if (override) return createProblem(code, override.location, override.message);
    if (kind === 'too-long' && capture.requiredLength !== undefined)
      return createProblem(kind, location, `${capitalizeMessage(message)} ${OVER_BUDGET_HINT}`);
    // `forge` sends this message to the model, so a change to it invalidates cached repairs.
    if (kind === 'shadowed')
      return createProblem(
        kind,
        location,
        `The listing entry differs from this file. Either a managed skill has the same name, or ${hostName} parses the front matter differently. Rename the skill, or put the description in quotes.`,
      );
    return createProblem(code, location, capitalizeMessage(message));
  });
}

function describeSkill({ skill, source, scope }: LoadedSkill): string {
  return `${scope === 'personal' ? 'your personal' : 'the'} ${source.command ? 'command' : 'skill'} ${toDisplayPath(skill.file)}`;
}

function createNameConflict({ skill }: LoadedSkill, message: string): InspectFinding {
  return createProblem('shadowed', locateKey(skill, 'name'), message);
}

/** Reports a target that is shadowed by `listedSkill`, or that is `listedSkill` and shadows a competitor. */
function checkNameConflicts(
  target: LoadedSkill,
  listedSkill: LoadedSkill,
  sameNameSkills: LoadedSkill[],
): InspectFinding[] {
  const remedy = 'Rename or remove one of them.';
  const shadowedSkills = sameNameSkills.slice(sameNameSkills.indexOf(listedSkill) + 1);
  if (shadowedSkills.includes(target)) {
    const cause = `The name "${target.skill.listedName}" is used by ${describeSkill(listedSkill)}`;
    return [createNameConflict(target, `${cause}, so the model never sees this skill. ${remedy}`)];
  }
  if (target !== listedSkill) return [];
  return shadowedSkills
    .filter(({ isTarget }) => !isTarget)
    .map((competitor) =>
      createNameConflict(target, `This skill hides ${describeSkill(competitor)}, which has the same name. ${remedy}`),
    );
}

/** Matches each listing entry to the file that produced it, and reports how each target's entry differs from its file. */
export function checkListing(skills: LoadedSkill[], context: ListingContext) {
  const { capture, hostName } = context;
  const entryByName = new Map(capture.entries.map((entry) => [entry.name, entry]));
  const entryBySkill = new Map<LoadedSkill, ListingEntry>();
  const findings: InspectFinding[] = [];
  for (const [name, sameNameSkills] of Map.groupBy(skills, ({ skill }) => skill.listedName)) {
    const entry = entryByName.get(name);
    const listedText = entry?.text.replace(/…$/, '') ?? '';
    const builtinEntry = capture.builtinEntries.find((builtin) => builtin.name === name);
    const matchingSkill = sameNameSkills.find(({ skill }) => formatListedText(skill.routing).startsWith(listedText));
    const listedSkill = matchingSkill ?? (sameNameSkills[0] as LoadedSkill);
    // An installed skill replaces most bundled skills of the same name, but not all of them.
    const isBuiltinListed = Boolean(entry && !matchingSkill && builtinEntry?.text.startsWith(listedText));
    if (entry && !isBuiltinListed) entryBySkill.set(listedSkill, entry);

    for (const target of sameNameSkills.filter(({ isTarget }) => isTarget)) {
      const isShadowed = isBuiltinListed || sameNameSkills.indexOf(target) > sameNameSkills.indexOf(listedSkill);
      findings.push(
        ...checkEntry(target.skill, entryBySkill.get(target), isShadowed, context),
        ...checkNameConflicts(target, listedSkill, sameNameSkills),
      );
    }
    if (listedSkill.isTarget && (builtinEntry || capture.builtinCommands.includes(name))) {
      // `forge` sends this message to the model, so a change to it invalidates cached repairs.
      const builtin = `${hostName}'s ${builtinEntry ? `bundled skill "${name}"` : `built-in command /${name}`}`;
      const conflict = isBuiltinListed ? `This skill is shadowed by ${builtin}` : `This skill hides ${builtin}`;
      findings.push(createNameConflict(listedSkill, `${conflict}. Rename the skill and its directory.`));
    }
  }
  return { entryBySkill, findings };
}
