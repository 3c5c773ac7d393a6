import type { Section } from '../views.ts';
import { computeWordDiff } from '../word-diff.ts';

/** Shows `description` with a copy button, and a diff if it differs from `original`. `index` makes the ids unique. */
export function buildDescriptionSection(
  title: string,
  description: string,
  original = description,
  index = 0,
): Section {
  const diff = original === description ? undefined : computeWordDiff(original, description);
  const idSuffix = index > 0 ? `-${index}` : '';
  return { id: `description${idSuffix}`, title, template: 'description', view: { idSuffix, description, diff } };
}
