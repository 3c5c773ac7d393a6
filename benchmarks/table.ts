/** Returns a Markdown table that is padded for a terminal. The first column is left-aligned, the others right-aligned. */
export function formatTable(header, rows) {
  const cells = [header, ...rows].map((row) => row.map(String));
  const widths = header.map((_, column) => Math.max(3, ...cells.map((row) => row[column].length)));
  const separatorRow = widths.map((width, column) => (column === 0 ? '-' : ':').padStart(width, '-'));
  const padCell = (cell, column) => (column === 0 ? cell.padEnd(widths[column]) : cell.padStart(widths[column]));
  return cells
    .toSpliced(1, 0, separatorRow)
    .map((row) => `| ${row.map(padCell).join(' | ')} |`)
    .join('\n');
}
