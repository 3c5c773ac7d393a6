import type { RunPlan } from '../../formats/evaluation.ts';
import type { SuggestResult } from '../../formats/suggest.ts';
import { addRequests, createEmptyPlan } from '../../session/plan-extensions.ts';
import { openSession } from '../../session/session.ts';
import { resolveSkillSelection } from '../../session/skill-selection.ts';
import { UserError } from '../../util/errors.ts';
import { resolveOptions } from '../../util/resolve-options.ts';
import { extendEvalSet, prepareJob } from './extend-eval-set.ts';
import { fillCollection, prepareCollectionJobs } from './fill-collection.ts';
import { SUGGEST_OPTIONS, type SuggestOptions } from './options.ts';
import { MAX_SUGGESTION_REQUESTS } from './suggest-queries.ts';

const HEADER = { format: 'skill-trigger/suggest', version: 1 } as const;

/** `skill` is undefined for a collection. */
function readSuggestInput(userOptions: SuggestOptions) {
  const options = resolveOptions(SUGGEST_OPTIONS, userOptions);
  if (options.positives + options.negatives === 0)
    throw new UserError('--positives and --negatives are both 0. Request at least one query.');
  const selection = resolveSkillSelection(options, { allowsUnloaded: true });
  const [skill, ...otherSkills] = selection.skills;
  const isCollection = [otherSkills, selection.unloadedSkills, options.only, options.skip].some((list) => list?.length);
  return { options, selection, skill: isCollection ? undefined : skill };
}

/** Validates the eval sets, and returns the upper bound on the requests and cost of `suggest`. Consumes no tokens. */
export async function planSuggestions(userOptions: SuggestOptions = {}): Promise<RunPlan> {
  const { options, selection, skill } = readSuggestInput(userOptions);
  const jobs = skill
    ? [prepareJob(skill, selection.competitors, options)]
    : prepareCollectionJobs(selection, options).jobs;
  await using session = await openSession(options);
  const skillNames = jobs.map((job) => job.skill.listedName);
  const plan = addRequests(createEmptyPlan(session, skillNames), jobs.length * MAX_SUGGESTION_REQUESTS);
  session.emitEvent({ type: 'plan', ...plan });
  return plan;
}

/** Adds model-written queries to the eval set of one skill, or creates the missing eval sets of a collection. */
export async function suggest(userOptions: SuggestOptions = {}): Promise<SuggestResult> {
  const { options, selection, skill } = readSuggestInput(userOptions);
  if (!skill) return { ...HEADER, ...(await fillCollection(selection, options)) };

  const job = prepareJob(skill, selection.competitors, options);
  await using session = await openSession(options);
  session.emitEvent({ type: 'step', name: 'Generating', message: `queries for ${skill.listedName}` });
  const { skill_dir: _, ...suggestions } = await extendEvalSet(session, job, options);
  return { ...HEADER, ...suggestions, simulated: session.isSimulated, spend: session.budget.usage };
}
