import type { RoutingRule } from '../../formats/routing-rule.ts';
import { formatRuleLines } from '../../formats/routing-rule.ts';
import { buildScoreCells, SCORE_HEADERS } from '../messages/evaluation.ts';
import { formatRuleStatus, ROUTING_RULE_NOTICE } from '../messages/routing-rule.ts';
import type { MarkdownBlock } from './syntax.ts';
import { escapeMarkdown, formatCodeBlock, formatTable } from './syntax.ts';

export function buildRoutingRuleBlocks(rule: RoutingRule | undefined): MarkdownBlock[] {
  if (!rule) return [];
  const { status, lines, holdout } = rule;
  return [
    '### Routing rule',
    escapeMarkdown(formatRuleStatus(rule)),
    lines.length > 0 && formatCodeBlock(formatRuleLines(lines)),
    holdout &&
      formatTable(
        ['Held-out', ...SCORE_HEADERS],
        [
          ['Without the rule', ...buildScoreCells(holdout.before.summary)],
          ['With the rule', ...buildScoreCells(holdout.after.summary)],
        ],
      ),
    status === 'accepted' && ROUTING_RULE_NOTICE,
  ];
}
