import { CsvError, type Options, parse } from 'csv-parse/sync';
import { isBlank, type Mapping, type ParsedDocument } from './document.ts';
import { getAliasKinds, LABEL_KEYS, matchesAnyAlias, QUERY_KEYS } from './key-aliases.ts';
import { MAX_ROWS, ROW_LIMIT_MESSAGE } from './limits.ts';
import { createLocatedError, formatValue } from './messages.ts';

interface CsvHeader {
  delimiter: string;
  columns: string[];
  /** The lines from the start of the file through the header line. */
  lines: string[];
}

interface CsvRecord {
  cells: string[];
  position: string;
}

const DELIMITERS = [',', ';', '\t', '|'];
const MAX_HEADER_LINE_NUMBER = 50;
const MAX_HEADER_LENGTH = 10_000;
/** Allows for the rows of empty cells that spreadsheets export. `findRows` enforces the exact limit. */
const MAX_RECORDS = 2 * MAX_ROWS;
const PARSER_OPTIONS: Options = {
  record_delimiter: '\n',
  relax_column_count: true,
  skip_empty_lines: true,
  trim: true,
};

export function parseCsv(text: string, file: string): ParsedDocument {
  const header = findHeader(text, file);
  const { delimiter, columns } = header;
  const duplicateColumn = columns.find(
    (name, index) => getAliasKinds(name).length > 0 && columns.indexOf(name) < index,
  );
  if (duplicateColumn)
    throw createLocatedError({ file }, `the column ${formatValue(duplicateColumn)} appears twice. Keep one.`);

  const isRepeatedHeader = (cells: string[]) => columns.every((name, index) => name === cells[index]);
  const records = parseRecords(text, header, file).filter(
    ({ cells }) => !cells.every(isBlank) && !isRepeatedHeader(cells),
  );
  const root = records.map(({ cells, position }): Mapping => {
    if (!cells.slice(columns.length).every(isBlank))
      throw createLocatedError(
        { file, position },
        `the row has more cells than the header. Enclose text that contains ${formatValue(delimiter)} in double quotes.`,
      );
    return new Map(cells.slice(0, columns.length).map((cell, index) => [columns[index], cell]));
  });
  return { root, itemPositions: records.map(({ position }) => position) };
}

/** The header is the first line that has a query column and a label column. This detects the delimiter and skips titles. */
export function findHeader(text: string, file: string): CsvHeader {
  const lines = text.split('\n', MAX_HEADER_LINE_NUMBER);
  const candidates = lines
    .flatMap((line, index) =>
      DELIMITERS.map((delimiter) => ({
        delimiter,
        columns: parseColumns(line, delimiter),
        lines: lines.slice(0, index + 1),
      })),
    )
    .filter(({ columns }) => columns.some((name) => matchesAnyAlias([...QUERY_KEYS, 'priorMessages'], name)));
  const header = candidates.find(({ columns }) => columns.some((name) => matchesAnyAlias(LABEL_KEYS, name)));
  if (header) return header;
  throw createLocatedError(
    { file },
    `the file has no ${candidates.length > 0 ? 'label' : 'query'} column. Start it with a header such as query,should_trigger.`,
  );
}

/** Returns the cells of `line` without trailing empty cells, or an empty list if it is not valid with `delimiter`. */
function parseColumns(line: string, delimiter: string): string[] {
  try {
    const cells = parse(line.slice(0, MAX_HEADER_LENGTH), { ...PARSER_OPTIONS, delimiter })[0] ?? [];
    return cells.slice(0, cells.findLastIndex((cell) => cell !== '') + 1);
  } catch {
    return [];
  }
}

/** Parses the records after the header. Positions use the row numbers that a spreadsheet shows. */
function parseRecords(text: string, { delimiter, lines }: CsvHeader, file: string): CsvRecord[] {
  const body = text.slice(lines.join('\n').length + 1);
  const formatPosition = (bodyRowNumber: number) => `row ${lines.length + bodyRowNumber}`;

  function parseBody(relaxQuotes: boolean): CsvRecord[] | CsvError {
    const records: CsvRecord[] = [];
    try {
      parse(body, {
        ...PARSER_OPTIONS,
        delimiter,
        relax_quotes: relaxQuotes,
        on_record(cells: string[], info) {
          records.push({ cells, position: formatPosition(info.records + info.empty_lines) });
          if (records.length > MAX_RECORDS) throw createLocatedError({ file }, ROW_LIMIT_MESSAGE);
          return null;
        },
      });
      return records;
    } catch (error) {
      if (error instanceof CsvError) return error;
      throw error;
    }
  }

  const strictResult = parseBody(false);
  if (Array.isArray(strictResult)) return strictResult;
  // An unescaped quote inside a cell is accepted, unless it makes the cell extend over the following rows.
  const relaxedResult = parseBody(true);
  const isMultiline = ({ cells }: CsvRecord) => cells.some((cell) => cell.includes('\n'));
  if (Array.isArray(relaxedResult) && !relaxedResult.some(isMultiline)) return relaxedResult;
  throw createLocatedError(
    { file, position: formatPosition(Number(strictResult.records) + Number(strictResult.empty_lines) + 1) },
    'a double quote is unclosed or misplaced. Enclose the whole cell in quotes, and write "" for a quote inside it.',
  );
}
