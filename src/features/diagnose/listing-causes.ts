// The causes that the listing shows. Finding them consumes no tokens.

import { dirname, sep } from 'node:path';
import type { DiagnosisCause } from '../../formats/diagnosis.ts';
import type { HostEnvironment } from '../../runner/host.ts';
import type { HostConfiguration } from '../../runner/host-configuration.ts';
import { explainByOverride } from '../../runner/host-configuration.ts';
import { isFatalIssue } from '../../session/environment.ts';
import type { Session } from '../../session/session.ts';
import { isSameFile } from '../../skills/directories.ts';
import type { FindingLocation } from '../../skills/findings.ts';
import { capitalizeMessage, locateKey } from '../../skills/findings.ts';
import type { ListingIssue } from '../../skills/listing-issues.ts';
import { findListingIssues } from '../../skills/listing-issues.ts';
import type { Skill } from '../../skills/skill.ts';
import { toYaml } from '../../skills/yaml.ts';
import { toHomePath } from '../../util/home-path.ts';
import { isInside, listAncestors, toDisplayPath } from '../../util/paths.ts';
import { getLineNumber } from '../../util/text/format.ts';
import { formatCommand } from '../../util/text/shell-quote.ts';
import { getSkillPath } from './commands.ts';

export interface ListingContext {
  session: Session;
  configuration: HostConfiguration;
  skill: Skill;
  /** The user's whole configuration. */
  environment: HostEnvironment;
}

type Remedy = Pick<DiagnosisCause, 'action' | 'remedy'>;

const DESCRIPTION_FIELD = /^description:[ \t]*(.*(?:\r?\n[ \t]+\S.*)*)/m;

export function listIssues(skill: Skill, { preflight }: HostEnvironment): ListingIssue[] {
  const entry = preflight.listing.find(({ name }) => name === skill.listedName);
  return findListingIssues(skill, entry, preflight.maxEntryLength);
}

function createNotListedCause(skill: Skill, location: FindingLocation, explanation: string, remedy: Remedy) {
  const { file, line } = location;
  const kind = 'not-listed' as const;
  return { kind, name: skill.listedName, file: toDisplayPath(file), line, explanation, queries: [], ...remedy };
}

function createVerificationRemedy(skill: Skill): Remedy {
  return {
    action: 'Make that change, and verify it without a run:',
    remedy: formatCommand('skill-trigger', 'inspect', getSkillPath(skill), '--installed'),
  };
}

function createIssueRemedy(skill: Skill, { kind, key }: ListingIssue): Remedy {
  if (key === 'disable-model-invocation')
    return { action: 'Remove that line, or replace it with:', remedy: `${key}: false` };
  const field = DESCRIPTION_FIELD.exec(skill.source);
  const issueLine = skill.frontMatterIssue?.line ?? 0;
  const isInDescription =
    field &&
    issueLine >= getLineNumber(skill.source, field.index) &&
    issueLine <= getLineNumber(skill.source, field.index + field[0].length);
  if (kind !== 'unparsed' || !isInDescription) return createVerificationRemedy(skill);
  const description = (field[1] ?? '')
    .replace(/^[>|][-+]?\s/, '')
    .replace(/-{3,}/g, '-')
    .replace(/\s+/g, ' ')
    .trim();
  return { action: 'Replace the description with:', remedy: `description: ${toYaml(description)}` };
}

export function createIssueCause({ configuration, skill, environment }: ListingContext, issue: ListingIssue) {
  const overrides = configuration.readSkillOverrides(environment.spec.project?.workingDirectory);
  const override = explainByOverride(issue, skill, overrides);
  if (override)
    return createNotListedCause(skill, override.location, override.message, {
      action: 'Remove that entry, or replace it with:',
      remedy: configuration.remedies.formatListingOverride(skill.listedName),
    });
  const { frontMatterIssue } = skill;
  const location = locateKey(skill, issue.key);
  if (issue.kind === frontMatterIssue?.kind) location.line = frontMatterIssue.line;
  return createNotListedCause(skill, location, capitalizeMessage(issue.message), createIssueRemedy(skill, issue));
}

/** The runs list the skill under test wherever it is, so only the user's files show whether the plain host loads it. */
export function checkInstallation(context: ListingContext): { isInstalled: boolean; cause?: DiagnosisCause } {
  const { configuration, skill, environment, session } = context;
  const inventory = configuration.readUserConfiguration(environment.spec.project?.workingDirectory ?? process.cwd());
  const [listedSkill, ...shadowedSkills] = configuration
    .loadSkillFiles(inventory.skillFiles)
    .skills.map((loaded) => loaded.skill)
    .filter(({ listedName }) => listedName === skill.listedName);
  if (listedSkill && shadowedSkills.some(({ file }) => isSameFile(file, skill.file))) {
    const explanation = `${toHomePath(listedSkill.file)} has the same name and takes precedence, so the model never sees this skill.`;
    const path = getSkillPath(skill);
    const remedy = formatCommand('mv', path, path.replace(/(?=\.md$|$)/, '-2'));
    const cause = createNotListedCause(skill, skill, explanation, { action: 'Rename one of them:', remedy });
    return { isInstalled: true, cause };
  }
  const personalDirectory = configuration.getPersonalSkillsDirectory();
  const searchDirectory = listAncestors(skill.directory).find(configuration.isSkillSearchDirectory);
  const isMisplaced = !skill.plugin && (searchDirectory || isInside(dirname(personalDirectory), skill.directory));
  if (listedSkill || !isMisplaced || skill.projectPath !== undefined) return { isInstalled: !!listedSkill };
  const targetDirectory = searchDirectory ?? personalDirectory;
  const explanation = `${session.adapter.displayName} does not load this directory. A skill must be directly under ${toHomePath(targetDirectory)}.`;
  const cause = createNotListedCause(skill, skill, explanation, {
    action: 'Move it:',
    remedy: `${formatCommand('mkdir', '-p', targetDirectory)}\n${formatCommand('mv', getSkillPath(skill), targetDirectory + sep)}`,
  });
  return { isInstalled: false, cause };
}

/** Whether a setting, and not the budget, removes the description. */
export function isOverridden({ configuration, skill, environment }: ListingContext, issue: ListingIssue): boolean {
  const overrides = configuration.readSkillOverrides(environment.spec.project?.workingDirectory);
  return explainByOverride(issue, skill, overrides) !== undefined;
}

/** Returns the causes, other than the budget, for which the model sees no part of the description. */
export function findListingCauses(context: ListingContext): DiagnosisCause[] {
  const { skill, environment } = context;
  return listIssues(skill, environment)
    .filter((issue) => isFatalIssue(issue, environment.spec) || isOverridden(context, issue))
    .map((issue) => createIssueCause(context, issue));
}
