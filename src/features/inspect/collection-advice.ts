import type { InspectFinding, Inspection } from '../../formats/inspect.ts';
import type { ListingCapture } from '../../runner/host-configuration.ts';
import { createAdvice, locateKey } from '../../skills/findings.ts';
import type { LoadedSkill } from '../../skills/inventory.ts';
import { formatListedText } from '../../skills/listed-text.ts';
import type { Skill } from '../../skills/skill.ts';
import { formatCount } from '../../util/text/format.ts';
import { findNearDuplicates } from '../../util/text/words.ts';

export const isModelInvocable = ({ routing }: Skill) => !routing['disable-model-invocation'];

/** Reports each target whose listed text has nearly the same words as that of another skill or command. */
export function checkSimilarDescriptions(loadedSkills: LoadedSkill[]): InspectFinding[] {
  // The later skill of a pair gets the finding, so the targets are last.
  const skills = loadedSkills
    .filter(({ skill }) => isModelInvocable(skill) && !skill.frontMatterIssue)
    .toSorted((a, b) => Number(a.isTarget) - Number(b.isTarget));
  const getText = ({ skill }: LoadedSkill) => formatListedText(skill.routing);
  return findNearDuplicates(skills, getText)
    .filter(([later, earlier]) => later.isTarget && later.skill.listedName !== earlier.skill.listedName)
    .map(([later, earlier]) =>
      createAdvice(
        'similar-descriptions',
        locateKey(later.skill, 'description'),
        `The description is ${getText(later) === getText(earlier) ? 'identical' : 'nearly identical'} to that of "${earlier.skill.listedName}", so the model has little to choose by. Say when each one applies, or merge them.`,
      ),
    );
}

/** Reports a listing that fits on the inspected model, but not on one with a smaller context window. */
export function checkSmallContext(
  targetSkills: Skill[],
  { smallContext, budget }: ListingCapture,
  { needed }: Inspection['listing'],
): InspectFinding[] {
  const getLength = ({ routing }: Skill) => formatListedText(routing).length;
  const [largestSkill] = targetSkills.filter(isModelInvocable).sort((a, b) => getLength(b) - getLength(a));
  if (!smallContext || !largestSkill || needed <= smallContext.budget || needed > (budget ?? 0)) return [];
  const message = `The listing needs ${formatCount(needed, 'character')}, but a model with a 200k context window allows ${smallContext.budget.toLocaleString('en')}, so it does not see every description in full. This one is the longest. To see the effect, pass --model ${smallContext.model}.`;
  return [createAdvice('small-context', locateKey(largestSkill, 'description'), message)];
}
