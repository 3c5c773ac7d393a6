import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { renderSkill, toSafeName } from '../../../src/features/harvest/draft-skill.ts';
import { parseSkill } from '../../../src/skills/read-skill.ts';

const FRAGMENTS = [
  ...['../', '\\', 'con', ' ', '\n', '\r', '\u200b', '\x1b[m'],
  ...['---', 'hooks: x', '"', ': ', ' #'],
  ...['!', '`', '```', '$ARGUMENTS', '$0', '@'],
];

test('no model output can choose a path, add a front matter key or put a directive in the body', async () => {
  const text = fc.array(fc.constantFrom(...FRAGMENTS), { maxLength: 12 }).map((fragments) => fragments.join(''));
  await fc.assert(
    fc.property(text, text, text, (name, description, body) => {
      const skill = parseSkill(renderSkill({ name, description: `x${description}`, body }, 'active'), 'a/SKILL.md');
      expect(Object.keys(skill.frontMatter)).toEqual(['name', 'description', 'metadata']);
      expect(skill.frontMatterIssue).toBeUndefined();
      expect(toSafeName(name)).toMatch(/^(?!con$)[a-z\d]+(-[a-z\d]+)*$/);
      expect(skill.body.replace(/\$ARGUMENTS|\$0/g, '')).not.toMatch(/!`|```!|(^|\s)@/);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
