import { formatLocation } from '../../eval-sets/messages.ts';
import type { EvalQuery } from '../../eval-sets/query.ts';
import { readEvalSets } from '../../eval-sets/read-eval-sets.ts';
import { splitQueries, splitQueriesBySkill } from '../../eval-sets/split.ts';
import type { SkillSelection } from '../../session/skill-selection.ts';
import { findTargetSkills, readQueries } from '../../session/skill-selection.ts';
import type { Skill } from '../../skills/skill.ts';
import { UserError } from '../../util/errors.ts';
import { formatList } from '../../util/text/format.ts';
import { readCollectionLabels } from './collection-labels.ts';
import { resolveLoopSelection } from './loop-selection.ts';
import type { ResolvedRunLoopOptions } from './options.ts';

export interface LoopInput {
  selection: SkillSelection;
  /** With several skills, the ones that have enough queries to be rewritten. */
  rewritableSkills?: string[];
  /** The description in SKILL.md, if `--description` differs from it. */
  storedDescription?: string;
  train: EvalQuery[];
  holdout: EvalQuery[];
  finalSet: EvalQuery[];
  /** The labels of the skills and of their competitors, without the final set. */
  collectionLabels: EvalQuery[];
  notes: string[];
  /** The paths of all eval sets. */
  files: string[];
}

function readFinalSet({ skills, competitors }: SkillSelection, files: string[], loopQueries: EvalQuery[]): EvalQuery[] {
  if (files.length === 0) return [];
  const { queries } = readEvalSets(
    files.map((file) => ({ file })),
    skills,
    competitors,
  );
  const loopQueriesByText = new Map(loopQueries.map((query) => [query.query, query]));
  for (const query of queries) {
    const duplicate = loopQueriesByText.get(query.query);
    if (duplicate)
      throw new UserError(
        `${formatLocation(query)}: this query is also at ${formatLocation(duplicate)}. The final set must not overlap the eval set, so remove one of them.`,
      );
  }
  return queries;
}

/** Without positives in each of `subsets`, a rewrite could lower a skill's recall undetected. */
function selectRewritableSkills(skills: Skill[], subsets: EvalQuery[][], files: string[]) {
  const positiveSkills = subsets.map(
    (queries) => new Set(queries.filter(({ should_trigger }) => should_trigger).map(({ skill }) => skill)),
  );
  const { rewritableSkills = [], skippedSkills = [] } = Object.groupBy(
    skills.map(({ listedName }) => listedName),
    (name) => (positiveSkills.every((names) => names.has(name)) ? 'rewritableSkills' : 'skippedSkills'),
  );
  const requirement = `a query that should trigger it in the training set${subsets.length > 1 ? ', and another that can be held out' : ''}`;
  if (rewritableSkills.length === 0)
    throw new UserError(`${formatList(files)}: no skill has ${requirement}. Add queries.`);
  const note = `Not rewritten: ${formatList(skippedSkills, 20)}. A skill needs ${requirement}.`;
  return { rewritableSkills, notes: skippedSkills.length > 0 ? [note] : [] };
}

/** Reads and validates the skills and the eval sets of a loop. */
export function readLoopInput(options: ResolvedRunLoopOptions): LoopInput {
  const selection = resolveLoopSelection(options);
  const { skills } = selection;
  const firstPathOptions = { ...options, skillPath: options.skillPath[0] as string };
  const { queries, notes, files } = readQueries(selection, firstPathOptions);
  const finalSet = readFinalSet(selection, options.finalSet ?? [], queries);
  const split = skills.length > 1 ? splitQueriesBySkill : splitQueries;
  const { train, test: holdout } = split(queries, options.holdout, options.seed);
  const subsets = options.holdout > 0 || holdout.length > 0 ? [train, holdout] : [train];
  const rewritable = skills.length > 1 ? selectRewritableSkills(skills, subsets, files) : undefined;
  const storedDescription =
    options.description === undefined ? undefined : findTargetSkills(firstPathOptions).skills[0]?.routing.description;
  return {
    selection,
    rewritableSkills: rewritable?.rewritableSkills,
    ...(storedDescription !== options.description && { storedDescription }),
    train,
    holdout,
    finalSet,
    collectionLabels: readCollectionLabels(selection, queries, options.evalSet),
    notes: [...notes, ...(rewritable?.notes ?? [])],
    files: [...files, ...(options.finalSet ?? [])],
  };
}
