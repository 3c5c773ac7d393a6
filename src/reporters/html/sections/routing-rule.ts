import type { RoutingRule } from '../../../formats/routing-rule.ts';
import { formatRuleLines } from '../../../formats/routing-rule.ts';
import { formatRuleStatus, ROUTING_RULE_NOTICE } from '../../messages/routing-rule.ts';
import type { Section } from '../views.ts';
import { buildBeforeAndAfterSection } from './scores.ts';

export function buildRoutingRuleSections(rule: RoutingRule | undefined): (Section | undefined)[] {
  if (!rule) return [];
  const { status, lines, holdout, candidates } = rule;
  const isAccepted = status === 'accepted';
  const scoresHeading = {
    id: 'routing-rule-scores',
    title: 'Held-out scores with the rule',
    subtitle: 'Before is without the proposed rule, and after is with it. Both use the same descriptions.',
  };
  return [
    {
      id: 'routing-rule',
      title: 'Routing rule',
      subtitle: [formatRuleStatus(rule), ...(isAccepted ? [ROUTING_RULE_NOTICE] : [])].join(' '),
      template: 'routing-rule',
      view: {
        text: formatRuleLines(lines),
        isAccepted,
        candidates: candidates.map((candidate) => ({
          text: formatRuleLines(candidate.lines),
          reason: candidate.reason,
        })),
      },
    },
    holdout && buildBeforeAndAfterSection(scoresHeading, holdout.before.summary, holdout.after.summary),
  ];
}
