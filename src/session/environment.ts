import { formatLocation } from '../eval-sets/messages.ts';
import type { EvalQuery } from '../eval-sets/query.ts';
import type { EvalCase } from '../formats/eval-case.ts';
import { groupByCase } from '../formats/eval-case.ts';
import type { HostEnvironment } from '../runner/host.ts';
import { explainByOverride } from '../runner/host-configuration.ts';
import { QueryRunner } from '../runner/query-runner.ts';
import type { EnvironmentSpec, FixtureSnapshot } from '../runner/run-spec.ts';
import { resolveStoppingRules } from '../runner/stopping-rules.ts';
import type { ListingIssue } from '../skills/listing-issues.ts';
import type { Skill } from '../skills/skill.ts';
import { UserError } from '../util/errors.ts';
import { toDisplayPath } from '../util/paths.ts';
import { quoteShellArgument } from '../util/text/shell-quote.ts';
import { addCaseFiles } from './case-files.ts';
import { readContextText } from './context-text.ts';
import { copyFixture } from './fixture.ts';
import { readHookOptions } from './hooks.ts';
import { findHostListingIssues, listHostNotes } from './host-listing.ts';
import { validateCapabilities, validateRowCapabilities } from './host-selection.ts';
import { readPriorMessages } from './prior-messages.ts';
import type { Session } from './session.ts';
import { getCacheDirectory } from './session.ts';
import type { SkillSelection } from './skill-selection.ts';

/** With these issues, the description under test never reaches the model. */
const FATAL_ISSUE_KINDS: ListingIssue['kind'][] = ['unparsed', 'not-at-top', 'hidden', 'shadowed'];

export function isFatalIssue({ kind }: ListingIssue, spec: EnvironmentSpec): boolean {
  return FATAL_ISSUE_KINDS.includes(kind) || (kind === 'needs-paths' && !spec.fixture && !spec.caseFiles);
}

/** The host does not list the skill under test as its author wrote it. */
export class UnlistedSkillError extends UserError {
  readonly skillName: string;

  constructor(skill: Skill, message: string) {
    super(message);
    this.skillName = skill.listedName;
  }
}

/** The part of a session that needs no connection to the host. */
export type SpecContext = Pick<Session, 'adapter' | 'temporaryDirectory' | 'options' | 'isSimulated' | 'addNote'> &
  Partial<Pick<Session, 'host'>>;

/** Copies the fixture, if there is one. `excludedPaths` are the command's input files, which the model must not see. */
export async function createEnvironmentSpec(
  session: SpecContext,
  {
    skills: targetSkills,
    competitors: competitorSkills,
    fixtureDirectory,
    project,
    notes,
    includesInstalled,
    hasDefaultFixture,
    usesCleanTree,
  }: SkillSelection,
  excludedPaths: string[] = [],
): Promise<EnvironmentSpec> {
  const { adapter, temporaryDirectory, options } = session;
  const { model, effort } = options;
  validateCapabilities(adapter, options);
  notes.forEach(session.addNote);
  const routingSettings = (adapter.configuration?.readRoutingSettings(project) ?? []).filter(
    ({ scope }) => scope !== 'personal' || !session.isSimulated || includesInstalled,
  );
  const spec = {
    targetSkills,
    competitorSkills,
    routingSettings,
    project,
    model,
    effort,
    ...resolveStoppingRules(options),
    ...readHookOptions(session, { project, targetSkills, competitorSkills }),
    ...(options.instructions !== undefined && {
      instructions: readContextText(options.instructions, '--instructions'),
    }),
    ...(options.after !== undefined && { priorMessages: readPriorMessages(session, options.after) }),
  };
  const managedSettings = session.host?.managedSettings;
  const readInstalled = (fixture?: FixtureSnapshot) =>
    includesInstalled && {
      installed: adapter.configuration?.readInstalledConfiguration({ project, fixture, managedSettings }),
    };
  if (!fixtureDirectory) return { ...spec, ...readInstalled() };
  const fixture = await copyFixture(fixtureDirectory, {
    adapter,
    temporaryDirectory,
    targetSkills,
    excludedPaths: [
      getCacheDirectory(options),
      ...[options.instructions ?? [], options.hookText ?? [], options.after ?? []].flat(),
      ...excludedPaths,
    ],
    workingDirectory: project?.workingDirectory,
    usesCleanTree,
    hooks: spec.hooks,
    isTrusted: !options.hasFoundFixture && !hasDefaultFixture,
    managedSettings,
    addNote: session.addNote,
  });
  return { ...spec, fixture, ...readInstalled(fixture) };
}

export async function prepareRunner(session: Session, spec: EnvironmentSpec): Promise<QueryRunner> {
  return new QueryRunner(session, await session.host.prepareEnvironment(spec));
}

/** Returns an error for each of `skills` that cannot trigger, and adds a note for each description that the listing truncates. */
function checkListing(session: Session, { spec, preflight }: HostEnvironment, skills: Skill[]): UnlistedSkillError[] {
  const errors: UnlistedSkillError[] = [];
  const entries = new Map(preflight.listing.map((entry) => [entry.name, entry]));
  const overrides = session.adapter.configuration?.readSkillOverrides(spec.project?.workingDirectory);
  const skillsByBudgetMessage = new Map<string, Skill[]>();
  for (const skill of skills) {
    for (const issue of findHostListingIssues(session.adapter, preflight, skill, entries.get(skill.listedName))) {
      const { kind } = issue;
      const override = explainByOverride(issue, skill, overrides);
      const ownLine = issue.line ?? (kind === skill.frontMatterIssue?.kind ? skill.frontMatterIssue.line : undefined);
      const { file, line } = override?.location ?? { file: skill.file, line: ownLine };
      const message = `${toDisplayPath(file)}${line ? `, line ${line}` : ''}: ${(override ?? issue).message}`;
      if (isFatalIssue(issue, spec)) {
        const alternative = kind === 'needs-paths' ? ' Alternatively, provide such files with --fixture.' : '';
        errors.push(new UnlistedSkillError(skill, message + alternative));
        break;
      }
      if (issue.isOverBudget && !override) skillsByBudgetMessage.getOrInsert(issue.message, []).push(skill);
      else session.addNote(message);
    }
  }
  for (const [message, group] of skillsByBudgetMessage) {
    const { listedName, file } = group[0] as Skill;
    const subject = group.length > 1 ? `${group.length} skills, such as ${listedName}` : toDisplayPath(file);
    session.addNote(`${subject}: ${message}`);
  }
  return errors;
}

export function validateCase(environment: HostEnvironment, evalCase: EvalCase, location: string): void {
  const problem = environment.findCaseProblem(evalCase);
  if (problem) throw new UserError(`${location}: ${problem}`);
}

/**
 * Prepares a runner and checks that `queries` can be measured with it. Returns an error for each expected skill that
 * cannot trigger, and throws if that is the only skill under test, unless `allowsUnlistedSkill` is set. Consumes no tokens.
 */
export async function prepareCollectionRunner(
  session: Session,
  spec: EnvironmentSpec,
  queries: EvalQuery[],
): Promise<{ runner: QueryRunner; unlistedErrors: UnlistedSkillError[] }> {
  validateRowCapabilities(session.adapter, queries);
  const runner = await prepareRunner(session, await addCaseFiles(session, spec, queries));
  listHostNotes(session.adapter, runner.environment).forEach(session.addNote);
  const { targetSkills } = spec;
  const expectedNames = new Set(queries.filter((query) => query.should_trigger).map((query) => query.skill));
  const expectedSkills = targetSkills.filter(
    (skill) => targetSkills.length === 1 || expectedNames.has(skill.listedName),
  );
  const unlistedErrors = checkListing(session, runner.environment, expectedSkills);
  if (unlistedErrors[0] && targetSkills.length === 1 && !session.options.allowsUnlistedSkill) throw unlistedErrors[0];
  for (const [query] of groupByCase(queries)) validateCase(runner.environment, query, formatLocation(query));
  return { runner, unlistedErrors };
}

/** Like `prepareCollectionRunner`, but throws if any expected skill cannot trigger. */
export async function prepareValidatedRunner(
  session: Session,
  spec: EnvironmentSpec,
  queries: EvalQuery[],
): Promise<QueryRunner> {
  const { runner, unlistedErrors } = await prepareCollectionRunner(session, spec, queries);
  const [error] = unlistedErrors;
  if (!error) return runner;
  const names = unlistedErrors.map(({ skillName }) => skillName).join(',');
  error.message += `\nTo go on with the other skills, pass --skip ${quoteShellArgument(names)}`;
  throw error;
}
