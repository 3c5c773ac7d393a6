import type { QueryResult, Run } from '../../../formats/evaluation.ts';
import { isHit } from '../../../formats/label.ts';
import { formatCount, formatDuration, formatUsd } from '../../../util/text/format.ts';
import { formatConversation } from '../../messages/conversation.ts';
import { formatCaseFiles } from '../../messages/evaluation.ts';
import type { LabeledCase } from '../labeled-cases.ts';
import type { QueryGridView, QueryRowData, RunView } from '../views.ts';

export interface GridRow {
  id: string;
  /** The result in the first column that has this case. It provides the query and its labels. */
  firstCell: LabeledCase;
  cells: (LabeledCase | undefined)[];
}

/** Returns the command that repeats a query, if the result has the flags for it. */
export type ReplayFormatter = (row: QueryResult) => string | undefined;

/** A run in which another skill under test triggered is stored as a hit, but is a miss for the skill of `primaryRow`. */
function buildRunView(run: Run, { primaryRow, rows: labels }: LabeledCase, skillCount: number): RunView {
  const isCorrect = labels.every((row) => isHit(run, row) === row.should_trigger);
  return {
    outcome: run.outcome === 'error' ? 'error' : isHit(run, primaryRow) ? 'hit' : 'miss',
    severity: run.outcome === 'error' ? 'warning' : isCorrect ? 'success' : 'failure',
    reason: skillCount > 1 && run.skill ? `\`${run.skill}\` ${run.reason}` : run.reason,
    toolCalls: run.trail.map(({ turn, tool, detail }) => [turn, tool, detail]),
    reply: run.reply,
  };
}

function formatRunUsage({ seconds, cost_usd, reused }: Run): string {
  return [formatDuration(seconds), cost_usd > 0 && formatUsd(cost_usd), reused && 'cached'].filter(Boolean).join(' · ');
}

/** Most runs of a query differ only in time and cost, so the remaining fields are deduplicated to reduce the page size. */
export function buildRunData(
  rows: GridRow[],
  skillCount: number,
  columns: { formatReplay?: ReplayFormatter }[],
): QueryGridView['runData'] {
  const distinctRuns: RunView[] = [];
  const runIndexes = new Map<string, number>();
  const getRunIndex = (run: RunView) =>
    runIndexes.getOrInsertComputed(JSON.stringify(run), () => distinctRuns.push(run) - 1);
  const buildCellData = (cell: LabeledCase, columnIndex: number): QueryRowData['cells'][number] => {
    const { skill, pass, triggers, runs, run_details } = cell.primaryRow;
    const skillSuffix = skillCount > 1 && skill ? ` for \`${skill}\`` : '';
    return {
      summary: `${formatCount(triggers, 'hit')}${skillSuffix} in ${formatCount(runs, 'run')}`,
      command: pass || !run_details ? undefined : columns[columnIndex]?.formatReplay?.(cell.primaryRow as QueryResult),
      runs: run_details?.map((run) => [getRunIndex(buildRunView(run, cell, skillCount)), formatRunUsage(run)]),
    };
  };
  const rowEntries = rows.map(({ id, firstCell, cells }): [string, QueryRowData] => [
    id,
    {
      note: [firstCell.primaryRow.note, formatCaseFiles(firstCell.primaryRow)].filter(Boolean).join('\n') || undefined,
      conversation: formatConversation(firstCell.primaryRow),
      cells: cells.map((cell, columnIndex) => cell && buildCellData(cell, columnIndex)),
    },
  ]);
  return { rows: Object.fromEntries(rowEntries), distinctRuns };
}
