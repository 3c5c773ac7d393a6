import type { LoopSkill } from '../../formats/loop.ts';
import type { RoutingRule } from '../../formats/routing-rule.ts';
import { writeDescriptions } from '../../skills/edit-front-matter.ts';
import type { Skill } from '../../skills/skill.ts';
import { resolveLoopOptions, resolveLoopSelection } from './loop-selection.ts';
import type { RunLoopOptions } from './options.ts';
import { createRuleEdit } from './routing-rule/instruction-file.ts';

export interface DescriptionWriter {
  /** The description in SKILL.md of each skill, by listed name. */
  storedDescriptions: ReadonlyMap<string, string>;
  /** Writes all files and returns their paths, or throws a `UserError` and changes none. */
  writeDescriptions(skills: Pick<LoopSkill, 'name' | 'best_description'>[], rule?: RoutingRule): string[];
}

/** Call it before the loop starts, so that an edit that the user makes in the meantime is not overwritten. */
export function createDescriptionWriter(options: Omit<RunLoopOptions, 'onProgress'>): DescriptionWriter {
  const { skills } = resolveLoopSelection(resolveLoopOptions({ ...options, description: undefined }));
  return {
    storedDescriptions: new Map(skills.map(({ listedName, routing }) => [listedName, routing.description])),
    writeDescriptions(changes, rule) {
      const edits = skills.flatMap((skill) =>
        changes
          .filter(({ name }) => name === skill.listedName)
          .map(({ best_description }): [Skill, string] => [skill, best_description]),
      );
      const ruleEdit = rule?.file ? createRuleEdit(rule.file, rule.lines) : undefined;
      writeDescriptions(edits, ruleEdit);
      return [...edits.map(([{ file }]) => file), ...(ruleEdit ? [ruleEdit.file] : [])];
    },
  };
}
