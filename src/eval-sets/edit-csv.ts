import { findHeader } from './parse-csv.ts';
import { findNextLineStart, type TextEdit } from './text-edits.ts';

/** The range of a cell excludes the whitespace around it. */
interface SourceCell {
  start: number;
  end: number;
  text: string;
}

interface SourceRecord {
  start: number;
  /** The offset of the line break. */
  end: number;
  cells: SourceCell[];
}

/** `rowNumber` is the number that a spreadsheet shows. */
export type CellChange = [rowNumber: number, column: string, value: unknown];

export function formatCsvCell(value: unknown, isQuoted = false): string {
  const text = typeof value === 'object' && value !== null ? JSON.stringify(value) : String(value ?? '');
  return isQuoted || /[",;|\t\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** `csv-parse` does not report the offsets of cells. The records start with the header. */
function locateRecords(text: string, file: string) {
  // Replacing carriage returns with spaces preserves offsets.
  const { delimiter, lines, columns } = findHeader(text.replaceAll('\r', ' '), file);
  const padding = `[^\\S\\n${delimiter}]*`;
  const cellPattern = new RegExp(
    `${padding}"[^"]*(?:""[^"]*)*"${padding}(?![^${delimiter}\\n])|[^${delimiter}\\n]*`,
    'y',
  );
  const records: SourceRecord[] = [];
  let offset = lines.slice(0, -1).reduce((length, line) => length + line.length + 1, 0);
  while (offset < text.length) {
    const record: SourceRecord = { start: offset, end: offset, cells: [] };
    do {
      cellPattern.lastIndex = offset;
      const paddedText = cellPattern.exec(text)?.[0] ?? '';
      const cellText = paddedText.trim();
      const start = offset + paddedText.indexOf(cellText);
      record.cells.push({ start, end: start + cellText.length, text: cellText });
      record.end = offset + paddedText.replace(/\r$/, '').length;
      offset += paddedText.length + 1;
    } while (text[offset - 1] === delimiter);
    records.push(record);
  }
  const getRecord = (rowNumber: number) => records[rowNumber - lines.length];
  return { delimiter, columns, header: records[0] as SourceRecord, getRecord };
}

/** A missing column is appended to the header. Only the changed rows are padded. */
export function setCsvCells(text: string, file: string, changes: CellChange[]): TextEdit[] {
  const { delimiter, columns, header, getRecord } = locateRecords(text, file);
  const newColumns = [...new Set(changes.map(([, column]) => column)).difference(new Set(columns))];
  const allColumns = [...header.cells.map((_, index) => columns[index]), ...newColumns];
  const edits: TextEdit[] = [[header.end, header.end, newColumns.map((column) => delimiter + column).join('')]];
  for (const [record, rowChanges] of Map.groupBy(changes, ([rowNumber]) => getRecord(rowNumber))) {
    if (!record) continue;
    const addedCells: string[] = [];
    for (const [, column, value] of rowChanges) {
      const index = allColumns.indexOf(column);
      const cell = record.cells[index];
      if (cell) edits.push([cell.start, cell.end, formatCsvCell(value, cell.text.startsWith('"'))]);
      else addedCells[index - record.cells.length] = formatCsvCell(value);
    }
    if (addedCells.length > 0) edits.push([record.end, record.end, delimiter + addedCells.join(delimiter)]);
  }
  return edits;
}

export function removeCsvRows(text: string, file: string, rowNumbers: number[]): TextEdit[] {
  const { getRecord } = locateRecords(text, file);
  const records = rowNumbers.flatMap((rowNumber) => getRecord(rowNumber) ?? []);
  return records.map(({ start, end }) => [start, findNextLineStart(text, end), '']);
}
