import type { RoutingRule } from '../../formats/routing-rule.ts';
import { formatRuleLines } from '../../formats/routing-rule.ts';
import { formatRuleStatus, ROUTING_RULE_NOTICE } from '../messages/routing-rule.ts';
import { formatSummary } from './evaluation.ts';
import { colors, formatField, joinLines } from './layout.ts';

export function formatRoutingRule(rule: RoutingRule): string {
  const { status, lines, holdout } = rule;
  const isAccepted = status === 'accepted';
  return joinLines(
    '',
    formatField('Routing rule', formatRuleStatus(rule)),
    lines.length > 0 && (isAccepted ? colors.green : colors.dim)(formatField('', formatRuleLines(lines))),
    holdout &&
      formatField(
        'Held-out',
        `without ${formatSummary(holdout.before.summary)}\nwith    ${formatSummary(holdout.after.summary)}`,
      ),
    isAccepted && colors.dim(formatField('', ROUTING_RULE_NOTICE)),
    '',
  );
}
