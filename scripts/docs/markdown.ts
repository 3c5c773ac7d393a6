export const formatCode = (text: string) => `\`${text}\``;

export function renderTable(headers: string[], rows: string[][]): string {
  const renderRow = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [headers, headers.map(() => '---'), ...rows].map(renderRow).join('\n');
}
