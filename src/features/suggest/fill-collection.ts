import { resolve } from 'node:path';
import { readTargetRows } from '../../eval-sets/add-rows.ts';
import { isFilePattern } from '../../eval-sets/file-patterns.ts';
import type { SuggestResult } from '../../formats/suggest.ts';
import { Budget } from '../../runner/budget.ts';
import { detectEvalSetPattern, findOwnEvalSets, formatSkillCommand } from '../../session/eval-set-sources.ts';
import { openSession } from '../../session/session.ts';
import type { SkillSelection } from '../../session/skill-selection.ts';
import type { Skill } from '../../skills/skill.ts';
import { EvaluationStoppedError, UserError } from '../../util/errors.ts';
import { awaitAll } from '../../util/promises.ts';
import { formatCount } from '../../util/text/format.ts';
import { extendEvalSet, prepareJob, SIMULATED_NOTE, type SuggestionJob } from './extend-eval-set.ts';
import type { ResolvedSuggestOptions } from './options.ts';

/** Returns why `skill` gets no new eval set. */
function findSkipReason(skill: Skill, competitors: Skill[], { evalSet, offline }: ResolvedSuggestOptions) {
  if (skill.routing['disable-model-invocation']) return 'disable-model-invocation is set';
  const [file] = findOwnEvalSets(skill, evalSet);
  if (file === undefined) return undefined;
  try {
    const rows = readTargetRows({ file, owner: skill.listedName, skill, competitors });
    if (!offline && rows.some(({ note = '' }) => SIMULATED_NOTE.test(note)))
      return 'the eval set has simulated queries; delete it to get real ones';
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return error.message;
  }
  return 'an eval set exists';
}

/** Rejects input with which the command would overwrite one skill's new rows, or pay for eval sets that exist. */
function validateJobs(jobs: SuggestionJob[], options: ResolvedSuggestOptions): void {
  for (const [file, [first, second]] of Map.groupBy(jobs, ({ target }) => resolve(target.file)))
    if (first && second)
      throw new UserError(
        `${file} would be the eval set of both ${first.skill.listedName} and ${second.skill.listedName}. Exclude one with --skip, or omit --eval-set.`,
      );
  const pattern = options.evalSet?.length
    ? undefined
    : detectEvalSetPattern(
        jobs.map(({ skill }) => skill),
        options.skillPath,
      );
  if (pattern)
    throw new UserError(
      `${options.skillPath}: some skills already have an eval set at ${pattern}. Create the missing ones there:\n  ${formatSkillCommand('suggest', options, '--eval-set', pattern)}`,
    );
}

/** Each file is written as soon as its queries arrive, so the same command resumes after a limit or an interrupt. */
async function executeJobs(jobs: SuggestionJob[], options: ResolvedSuggestOptions) {
  if (jobs.length === 0) return { results: [], stopped: undefined, spend: new Budget(options).usage };
  await using session = await openSession(options);
  session.emitEvent({ type: 'step', name: 'Generating', message: `queries for ${formatCount(jobs.length, 'skill')}` });
  let stopped: string | undefined;
  const results = await awaitAll(
    jobs.map((job) =>
      extendEvalSet(session, job, options).catch((error) => {
        if (!(error instanceof EvaluationStoppedError)) throw error;
        stopped ??= error.message;
        return undefined;
      }),
    ),
  );
  return { results, stopped, spend: session.budget.usage };
}

/** Returns a job for each selected skill that has no eval set, and why each other skill is skipped. */
export function prepareCollectionJobs(
  { skills, competitors, unloadedSkills = [] }: SkillSelection,
  options: ResolvedSuggestOptions,
) {
  const { evalSet = [], skillPath } = options;
  if (evalSet.length > 1 || !evalSet.every(isFilePattern))
    throw new UserError(
      `${skillPath} is a collection, and each skill gets its own eval set. Pass one pattern, such as --eval-set 'evals/{skill}.json', or the directory of one skill.`,
    );
  const skipped = unloadedSkills.map(({ listedName, problem }) => ({ skill_name: listedName, reason: problem }));
  const jobs = skills.flatMap((skill) => {
    const otherSkills = [...(options.alone ? [] : skills.filter((other) => other !== skill)), ...competitors];
    const reason = findSkipReason(skill, otherSkills, options);
    if (reason) skipped.push({ skill_name: skill.listedName, reason });
    return reason ? [] : prepareJob(skill, otherSkills, options);
  });
  validateJobs(jobs, options);
  return { jobs, skipped };
}

/** Creates an eval set for each selected skill that has none, concurrently and under one cost limit. */
export async function fillCollection(
  selection: SkillSelection,
  options: ResolvedSuggestOptions,
): Promise<Omit<SuggestResult, 'format' | 'version'>> {
  const { jobs, skipped } = prepareCollectionJobs(selection, options);
  const { results, stopped, spend } = await executeJobs(jobs, options);
  const filledSkills = jobs.flatMap(({ skill }, index) => {
    const result = results[index];
    if (result?.added.length) return result;
    const reason = result ? 'the model returned no valid query' : 'the command stopped';
    skipped.push({ skill_name: skill.listedName, reason });
    return [];
  });
  return {
    skill_name: filledSkills.map(({ skill_name }) => skill_name).join(', '),
    file: '',
    added: [],
    kept: 0,
    skills: filledSkills,
    skipped,
    stopped,
    simulated: options.offline ?? false,
    spend,
  };
}
