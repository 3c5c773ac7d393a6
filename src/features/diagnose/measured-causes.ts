// Turns the results of the search into causes with remedies.

import type { DiagnosisCause } from '../../formats/diagnosis.ts';
import type { Run } from '../../formats/evaluation.ts';
import { getKeyLine } from '../../skills/edit-front-matter.ts';
import { capitalizeMessage } from '../../skills/findings.ts';
import type { Skill } from '../../skills/skill.ts';
import { countTrue } from '../../statistics/regression-test.ts';
import { toHomePath } from '../../util/home-path.ts';
import { toDisplayPath } from '../../util/paths.ts';
import { formatList } from '../../util/text/format.ts';
import { toSingleLine } from '../../util/text/sanitize.ts';
import { formatCommand } from '../../util/text/shell-quote.ts';
import { truncateAtWord } from '../../util/text/truncate.ts';
import { formatRewriteCommands } from './commands.ts';
import type { QueryDiagnosis } from './diagnose-query.ts';
import { listOtherSkills } from './diagnose-query.ts';
import type { BudgetOverflow } from './listing-budget.ts';
import type { ListingContext } from './listing-causes.ts';
import { createIssueCause, listIssues } from './listing-causes.ts';
import type { ResolvedDiagnoseOptions } from './options.ts';
import type { Part } from './parts.ts';
import type { ConfirmedCause, Measurement } from './search.ts';

export interface CauseContext extends ListingContext {
  options: ResolvedDiagnoseOptions;
  budgetOverflow?: BudgetOverflow;
}

/** One cause for one query. `runs` are those that confirmed the failure. */
type Finding = ConfirmedCause<Part> & { query: string; runs: Run[] };
type CauseDetails = Omit<DiagnosisCause, 'queries' | 'confirmation'>;

const MAX_QUOTED_QUERY_LENGTH = 200;

function locateSkill(skill: Skill) {
  return { name: skill.listedName, file: toDisplayPath(skill.file), line: getKeyLine(skill, 'description') };
}

function describeDescription(context: CauseContext, { runs }: Finding): CauseDetails {
  const { skill, environment, options } = context;
  const issues = listIssues(skill, environment).filter(({ isOverBudget }) => !isOverBudget);
  const pathsIssue = issues.find(({ kind }) => kind === 'needs-paths');
  if (pathsIssue) return createIssueCause(context, pathsIssue);
  const otherSkills = listOtherSkills(runs);
  const sentences = [
    `${skill.listedName} also fails without your other skills and instructions.`,
    otherSkills.length > 0
      ? `The bundled ${formatList(otherSkills)} triggered instead.`
      : `Reason of the first miss: ${runs.find(({ outcome }) => outcome === 'miss')?.reason.replace(/\.$/, '')}.`,
    ...issues.map(({ message }) => capitalizeMessage(message)),
  ];
  return {
    kind: 'description',
    ...locateSkill(skill),
    explanation: sentences.join(' '),
    action: 'Search for a better description:',
    remedy: formatRewriteCommands(skill, options),
  };
}

function describeCompetitor(
  { skill, configuration }: CauseContext,
  competitor: Skill,
  { runs }: Finding,
): CauseDetails {
  const { listedName: name, plugin } = competitor;
  const explanation = listOtherSkills(runs).includes(name)
    ? `${name} triggers instead of ${skill.listedName}.`
    : `While ${name} is listed, the model does not choose ${skill.listedName}.`;
  // An update of an installed plugin would discard an edit.
  const remedy =
    plugin && competitor.isPrivate && plugin.name !== skill.plugin?.name
      ? {
          action: `Disable the plugin ${plugin.name}, with all its skills:`,
          remedy: formatCommand(...configuration.remedies.getPluginDisableCommand(plugin.name)),
        }
      : {
          action: `Add this line to its front matter. You can still run it as /${name}:`,
          remedy: 'disable-model-invocation: true',
        };
  return { kind: 'competitor', ...locateSkill(competitor), explanation, ...remedy };
}

function describeContext({ skill }: CauseContext, { kind, noun, name, file }: Part, { query }: Finding): CauseDetails {
  const location = { kind, name, file: file === undefined ? null : toDisplayPath(file) };
  if (kind === 'conversation')
    return {
      ...location,
      explanation: `${skill.listedName} triggers at the start of a conversation, but not after these messages.`,
      action: 'Start a new conversation, or invoke the skill by name:',
      remedy: `/${skill.listedName} ${query}`,
    };
  const example = truncateAtWord(toSingleLine(query), MAX_QUOTED_QUERY_LENGTH);
  const subject = kind === 'hook' && name !== toHomePath(file ?? '') ? `The ${name}` : `This ${noun}`;
  return {
    ...location,
    explanation: `${subject} keeps ${skill.listedName} from triggering.`,
    action:
      kind === 'hook'
        ? 'Remove the hook, or replace the part of its output that applies to this query with:'
        : kind === 'competitor'
          ? "Narrow the agent's description, or add this line to your instructions:"
          : 'Remove the instruction that applies to this query, or replace it with:',
    remedy: `Use the ${skill.listedName} skill for requests such as "${example}".`,
  };
}

function describeFinding(context: CauseContext, finding: Finding): CauseDetails {
  const { part } = finding;
  if (!part) return describeDescription(context, finding);
  if (part === context.budgetOverflow?.part) return context.budgetOverflow.cause;
  return part.skill ? describeCompetitor(context, part.skill, finding) : describeContext(context, part, finding);
}

function sumTriggerCounts(measurements: Measurement<Part>[]) {
  const hits = measurements.flatMap((measurement) => measurement.hits);
  return { triggers: countTrue(hits), runs: hits.length };
}

/** Returns one cause for each part, with all the queries that it affects. */
export function describeCauses(context: CauseContext, diagnoses: QueryDiagnosis[]): DiagnosisCause[] {
  const allFindings = diagnoses.flatMap(({ result: { query }, causes, runsByMeasurement }) =>
    causes.map((cause) => ({ ...cause, query, runs: runsByMeasurement.get(cause.withPart) ?? [] })),
  );
  return [...Map.groupBy(allFindings, ({ part }) => part).values()].map((findings) => {
    const withoutParts = findings.flatMap(({ withoutPart }) => withoutPart ?? []);
    return {
      ...describeFinding(context, findings[0] as Finding),
      queries: [...new Set(findings.map(({ query }) => query))],
      confirmation: {
        with: sumTriggerCounts(findings.map(({ withPart }) => withPart)),
        ...(withoutParts.length > 0 && { without: sumTriggerCounts(withoutParts) }),
      },
    };
  });
}
