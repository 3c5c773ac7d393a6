import { simulateCaseWriter, simulateRepair, simulateSkillWriter, simulateSpecifier } from './forge-roles.ts';
import { simulateGroupRewrite, simulateRewrite } from './rewriter.ts';
import { simulateRuleWriter } from './rule-writer.ts';
import { simulateSkillDraft } from './skill-draft.ts';
import { simulateSuggestions } from './suggester.ts';

type RoleHandler = (prompt: string) => Record<string, unknown>;

/** A request does not name its role, so the first property of its response schema selects the handler. */
const HANDLERS_BY_FIRST_PROPERTY: Record<string, RoleHandler> = {
  descriptions: simulateRewrite,
  description_sets: simulateGroupRewrite,
  routing_rules: simulateRuleWriter,
  queries: simulateSuggestions,
  statuses: simulateSpecifier,
  instructions: simulateSkillWriter,
  golden: simulateCaseWriter,
  repaired_instructions: simulateRepair,
  worth_keeping: simulateSkillDraft,
  // Word matching cannot review a description, so the simulated reviewer accepts every one.
  concerns: () => ({ concerns: [] }),
};

/** Computes a value for `jsonSchema` from `prompt` alone. Returns an empty object for the schema of an unknown role. */
export function simulateStructuredOutput(prompt: string, jsonSchema: { properties?: object }): Record<string, unknown> {
  const [firstProperty = ''] = Object.keys(jsonSchema.properties ?? {});
  return HANDLERS_BY_FIRST_PROPERTY[firstProperty]?.(prompt) ?? {};
}
