import { formatLocation } from '../../eval-sets/messages.ts';
import type { EvalQuery } from '../../eval-sets/query.ts';
import { groupByCase, pickCase } from '../../formats/eval-case.ts';
import type { QueryTrial } from '../../formats/evaluation.ts';
import type { RunLabel } from '../../formats/label.ts';
import { isHit } from '../../formats/label.ts';
import type { Preflight } from '../../runner/host.ts';
import { RUN_PURPOSE } from '../../runner/run-spec.ts';
import { createEnvironmentSpec, prepareValidatedRunner, validateCase } from '../../session/environment.ts';
import { createRunMetadata, createRunPlan } from '../../session/run-metadata.ts';
import { openSession } from '../../session/session.ts';
import { readQueries, resolveSkillSelection } from '../../session/skill-selection.ts';
import type { Skill } from '../../skills/skill.ts';
import { UserError } from '../../util/errors.ts';
import { resolveOptions } from '../../util/resolve-options.ts';
import { redactText } from '../../util/secrets.ts';
import { formatList } from '../../util/text/format.ts';
import type { TryQueryOptions } from './options.ts';
import { TRY_QUERY_OPTIONS } from './options.ts';

function createLabels(
  { expectedSkill = [], forbiddenSkill = [] }: TryQueryOptions,
  { listing }: Preflight,
  targetSkills: Skill[],
): RunLabel[] {
  const names = [...new Set([...targetSkills.map(({ listedName }) => listedName), ...listing.map(({ name }) => name)])];
  // Alternatives from an eval set can name skills that are not installed.
  const [skill, ...alternatives] = expectedSkill;
  const unknownName = [skill, ...forbiddenSkill].find((name) => name !== undefined && !names.includes(name));
  if (unknownName !== undefined)
    throw new UserError(
      `--${unknownName === skill ? 'expected' : 'forbidden'}-skill: no skill is listed as ${JSON.stringify(unknownName)}. Use one of ${formatList(names)}.`,
    );
  const negatives = forbiddenSkill.map((name) => ({ skill: name, should_trigger: false }));
  if (skill === undefined && negatives.length > 0) return negatives;
  return [{ skill: skill ?? '', should_trigger: true, alternative_skills: alternatives }, ...negatives];
}

/** The id changes with the row's files and with redaction, so the only row with the same text matches too. */
function findRow(rows: EvalQuery[], { query, case: caseId }: TryQueryOptions): EvalQuery {
  const cases = groupByCase(rows.filter((row) => row.case_id && [row.query, redactText(row.query)].includes(query)));
  const row =
    cases.find(([{ case_id }]) => case_id === caseId)?.[0] ?? (cases.length === 1 ? cases[0]?.[0] : undefined);
  if (row) return row;
  const ids = cases.map(([first]) => `${first.case_id} (${formatLocation(first)})`);
  throw new UserError(
    ids.length > 0
      ? `--case: no row with this query has the id ${JSON.stringify(caseId)}. Use one of ${formatList(ids)}.`
      : '--case: no row with this query has files or earlier messages. Pass its eval set with --eval-set, or omit --case.',
  );
}

/** Runs one query once, without reading the run cache. */
export async function tryQuery(userOptions: TryQueryOptions): Promise<QueryTrial> {
  const options = { ...resolveOptions(TRY_QUERY_OPTIONS, userOptions), fresh: true };
  const sampling = { runsPerQuery: 1, triggerThreshold: 0.5, purpose: RUN_PURPOSE.singleQuery };
  const selection = resolveSkillSelection(options, { allowsUnloaded: true });
  const evalSet = options.case === undefined ? undefined : readQueries(selection, options);
  const row = evalSet && findRow(evalSet.queries, options);
  const evalCase = row ? pickCase(row) : { query: options.query };

  await using session = await openSession(options);
  for (const { problem } of selection.unloadedSkills ?? []) session.addNote(problem);
  const runner = await prepareValidatedRunner(
    session,
    await createEnvironmentSpec(session, selection, evalSet?.files),
    row ? [row] : [],
  );
  const { environment } = runner;
  validateCase(environment, evalCase, '--query');
  const labels = createLabels(options, environment.preflight, selection.skills);
  const plan = createRunPlan(
    session,
    runner,
    labels.map((label) => ({ ...evalCase, ...label })),
    sampling,
  );
  session.emitEvent({ type: 'plan', ...plan });
  const run = await runner.executeRun({ evalCase, labels, purpose: sampling.purpose, repeatIndex: 0 });
  if (!run) throw new UserError(session.budget.stopReason);
  return {
    format: 'skill-trigger/query',
    version: 1,
    ...evalCase,
    entries: environment.preflight.listing.filter(({ name }) => plan.skills.includes(name)).map(({ line }) => line),
    run,
    pass: run.outcome === 'error' ? null : labels.every((label) => isHit(run, label) === label.should_trigger),
    stamp: createRunMetadata(session, environment, [{ run_details: [run] }], sampling),
    notes: session.notes,
  };
}
