import type { LoopResult } from '../../formats/loop.ts';
import type { RoutingRule } from '../../formats/routing-rule.ts';

export const ROUTING_RULE_NOTICE =
  'The model reads this text in every request, so it can also change how the model works. That is not measured.';

/** Returns the next step for a loop that stalled without `--routing-rule`. */
export function getRoutingRuleHint({
  exit_reason,
  routing_rule,
  confirmation,
  test_size,
}: LoopResult): string | undefined {
  const hasHoldoutFailure = test_size > 0 && (confirmation?.best.summary.failed ?? 0) > 0;
  return exit_reason === 'max_iterations' && hasHoldoutFailure && !routing_rule
    ? "If rewording has stalled, add --routing-rule to try a few lines for the project's instruction file."
    : undefined;
}

export function formatRuleStatus({ status, reason, file }: RoutingRule): string {
  if (status === 'rejected') return `None was accepted: ${reason}.`;
  return `Accepted for ${file ?? "a project's instruction file"}: ${reason}.`;
}
