import { join } from 'node:path';
import type { Draft, TaskRecord } from '../../formats/harvest.ts';
import { evaluateQueries, requireVerdicts } from '../../runner/evaluate-queries.ts';
import { RUN_PURPOSE } from '../../runner/run-spec.ts';
import { createEnvironmentSpec, prepareRunner } from '../../session/environment.ts';
import type { Session } from '../../session/session.ts';
import { ARCHIVE_DIRECTORY } from '../../skills/archive.ts';
import { findSkillFile } from '../../skills/directories.ts';
import { parseSkill, readSkillText } from '../../skills/read-skill.ts';
import type { Skill } from '../../skills/skill.ts';
import { getPredictedSkill } from '../../statistics/confusion-matrix.ts';
import { findMostFrequent } from '../../util/collections.ts';
import { isExistingPath } from '../../util/create-directory.ts';
import { formatCount } from '../../util/text/format.ts';
import type { HarvestContext } from './context.ts';
import { listCompetitors } from './context.ts';
import { buildDraftFiles, draftSkill } from './draft-skill.ts';

export const MAX_MEASURED_PROMPTS = 5;
const MAX_PROGRESS_PROMPT_LENGTH = 200;

interface Coverage {
  /** Set if more than half of the prompts trigger a skill, which can be a built-in one. It is the most frequent. */
  coveringSkill?: string;
  /** The names of all existing skills and commands, with their aliases. */
  reservedNames: Set<string>;
}

async function measureCoverage(
  { session, options }: HarvestContext,
  skills: Skill[],
  prompts: string[],
): Promise<Coverage> {
  const spec = await createEnvironmentSpec(session, { skills, competitors: [], notes: [] });
  const runner = await prepareRunner(session, spec);
  const queries = prompts.map((query) => ({ skill: '', query, should_trigger: true }));
  const results = await evaluateQueries(runner, queries, { ...options, allRuns: true, purpose: RUN_PURPOSE.coverage });
  const predictedSkills = requireVerdicts(results, session.budget.stopReason).map(getPredictedSkill);
  const { commands, listing } = runner.environment.preflight;
  const reservedNames = new Set([
    ...commands,
    ...listing.map(({ name }) => name),
    ...skills.flatMap(({ listedName, directoryName, aliases }) => [listedName, directoryName, ...aliases]),
  ]);
  const triggeredSkills = predictedSkills.filter((name) => name && reservedNames.has(name));
  const isCovered = triggeredSkills.length * 2 > predictedSkills.length;
  return { coveringSkill: (isCovered && findMostFrequent(triggeredSkills)) || undefined, reservedNames };
}

export function emitTaskStep({ emitEvent }: Session, records: TaskRecord[]): void {
  const prompt = records.at(-1)?.prompt.slice(0, MAX_PROGRESS_PROMPT_LENGTH);
  emitEvent({ type: 'step', name: 'Procedure', message: `${formatCount(records.length, 'time')}: ${prompt}` });
}

/** Returns a draft for a recurring task, or the reason why it needs none. Writes no file. */
export async function planDraft(
  context: HarvestContext,
  records: TaskRecord[],
  existingDrafts: Draft[],
): Promise<Draft | { skipReason: string }> {
  const { session, configuration, draftsDirectory } = context;
  const taskDirectory = findMostFrequent(records.map(({ cwd }) => cwd)) ?? '';
  const draftedSkills = existingDrafts
    .flatMap((draft) => findSkillFile(draft.dir) ?? [])
    .map((file) => parseSkill(readSkillText(file), file));
  const competitors = listCompetitors(context, taskDirectory, draftedSkills);
  const prompts = [...new Set(records.map(({ prompt }) => prompt))].slice(-MAX_MEASURED_PROMPTS);
  emitTaskStep(session, records);
  const { coveringSkill, reservedNames } = await measureCoverage(context, competitors, prompts);
  if (coveringSkill) return { skipReason: `${coveringSkill} already triggers on these prompts` };

  const skill = await draftSkill(session, records, competitors);
  if ('skipReason' in skill) return { skipReason: `the model declined to draft a skill: ${skill.skipReason}` };
  const name = skill.directoryName;
  const skillsDirectory = configuration.getPersonalSkillsDirectory();
  const directories = [draftsDirectory, skillsDirectory, join(skillsDirectory, ARCHIVE_DIRECTORY)];
  if (reservedNames.has(name) || directories.some((directory) => isExistingPath(join(directory, name))))
    return { skipReason: `there is already a skill named ${name}` };
  const files = await buildDraftFiles(session, skill, prompts, competitors);
  return { dir: join(draftsDirectory, name), cwd: taskDirectory, files };
}
