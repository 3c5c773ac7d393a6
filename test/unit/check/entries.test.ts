import { expect, test } from 'vitest';
import { createBaselineEntries, restoreSkill } from '../../../src/features/check/entries.ts';
import { baselineEntrySchema } from '../../../src/formats/baseline.ts';
import { planEntries } from '../../../src/hosts/claude-code/entry-layout.ts';
import { parseSkill } from '../../../src/skills/read-skill.ts';
import { createSkillFile } from '../../support/eval-data.ts';

test('skills that are restored from a baseline get the same entries at the same paths', () => {
  const source = createSkillFile('Sorts mail', 'name: sorter\n');
  const skills = [
    { ...parseSkill(source, '/a/SKILL.md'), projectPath: 'apps/shop' },
    { ...parseSkill(source, '/b/SKILL.md'), projectPath: '.' },
    { ...parseSkill(source, '/c/SKILL.md', { name: 'post', directory: '/' }), declarationIndex: 2 },
  ];
  const restoredSkills = createBaselineEntries(skills).map((entry) => restoreSkill(baselineEntrySchema.parse(entry)));
  expect(planEntries(restoredSkills)).toEqual(planEntries(skills));
});
