// A cost log has one record for each model request: its times, its token counts and whether the client disconnected.
import { formatTable } from './table.ts';

/** The price of each kind of token, relative to an input token. */
const PRICES = { input: 1, cacheWrite: 1.25, cacheRead: 0.1, output: 5 };
const TOKEN_KINDS = Object.keys(PRICES);

const sumTokens = (costLog, kind) => costLog.reduce((sum, record) => sum + record[kind], 0);

/** Returns the cost in input-token equivalents. */
export function computeCost(costLog) {
  return TOKEN_KINDS.reduce((sum, kind) => sum + sumTokens(costLog, kind) * PRICES[kind], 0);
}

export function countLoggedRuns(costLog) {
  return costLog.filter(({ queryNumber, turn }) => queryNumber !== undefined && turn === 1).length;
}

export function formatCostLog(costLog) {
  const rows = costLog.map((record) => [
    record.start.toFixed(2),
    record.end.toFixed(2),
    record.queryNumber ?? '-',
    record.turn,
    ...TOKEN_KINDS.map((kind) => record[kind]),
    record.isDisconnected ? 'yes' : '',
  ]);
  return formatTable(
    ['Start', 'End', 'Query', 'Turn', 'Input', 'Cache write', 'Cache read', 'Output', 'Disconnected'],
    [...rows, ['Total', '', '', '', ...TOKEN_KINDS.map((kind) => sumTokens(costLog, kind)), '']],
  );
}
