import type { Command } from '../../src/cli/command.ts';
import { COMMANDS } from '../../src/cli/command-registry.ts';
import type { OptionDeclaration } from '../../src/util/options.ts';
import { describeValue, getFlagName, listOptionsByGroup } from '../../src/util/options.ts';
import { formatCode, renderTable } from './markdown.ts';

interface FlagRow {
  flag: string;
  group: string;
  cells: string[];
  /** Equal for two commands that declare the flag identically. */
  key: string;
}

const INTRODUCTION = `Every flag except \`--config\` is also a key of the config file. In the API, an option is its flag in camel case, a
repeatable flag accepts a string or an array, and a repeated \`--model\` is \`models\`. A flag without a value is off by default, and
\`--no-FLAG\` turns it off. A config file that \`--config\` does not name can set only the flags marked "config", within
[limits](config.md).`;

function createFlagRow(name: string, declaration: OptionDeclaration): FlagRow {
  const { type, path, repeatable, grantsPermission, description, defaultDescription = '', group = '' } = declaration;
  const flag = formatCode(`--${getFlagName(name, declaration)}`);
  const value = path ? 'path' : type !== 'boolean' && describeValue(declaration).replace(/^an? /, '');
  const cells = [
    flag,
    [value, repeatable && 'repeatable', declaration.foundConfig && 'config', grantsPermission && 'permission']
      .filter(Boolean)
      .join(', '),
    declaration.default === undefined ? defaultDescription : formatCode(String(declaration.default)),
    description,
  ];
  return { flag, group, cells, key: JSON.stringify(cells) };
}

const listFlagRows = ({ options }: Command) => listOptionsByGroup(options).map((entry) => createFlagRow(...entry));

function renderFlagTable(rows: FlagRow[]): string {
  return renderTable(
    ['Flag', 'Value', 'Default', 'Description'],
    rows.map(({ cells }) => cells),
  );
}

/** Returns the most common declaration of each flag, if several commands use it. */
function findSharedRows(): FlagRow[] {
  const rowsByFlag = Map.groupBy(COMMANDS.flatMap(listFlagRows), ({ flag }) => flag);
  return [...rowsByFlag.values()].flatMap((rows) => {
    const [mostCommon = []] = [...Map.groupBy(rows, ({ key }) => key).values()].toSorted((a, b) => b.length - a.length);
    return mostCommon.length > 1 ? mostCommon.slice(0, 1) : [];
  });
}

/** Names the flags of `sharedRows` that a command has, or those that it does not have if that list is shorter. */
function summarizeSharedGroup(group: string, sharedRows: FlagRow[], commandRows: FlagRow[]): string[] {
  const commandFlags = new Set(commandRows.map(({ flag }) => flag));
  const commandKeys = new Set(commandRows.map(({ key }) => key));
  const includedFlags = sharedRows.filter(({ key }) => commandKeys.has(key)).map(({ flag }) => flag);
  const missingFlags = sharedRows.map(({ flag }) => flag).filter((flag) => !commandFlags.has(flag));
  if (includedFlags.length === 0) return [];
  const link = `[${group}](#${group.toLowerCase()})`;
  if (includedFlags.length <= missingFlags.length) return [`- ${link}: ${includedFlags.join(', ')}`];
  return [`- ${link}: all${missingFlags.length > 0 ? ` except ${missingFlags.join(', ')}` : ''}`];
}

function renderCommand(command: Command, sharedRows: FlagRow[]): string[] {
  const rows = listFlagRows(command);
  const ownRows = rows.filter(({ key }) => !sharedRows.some((sharedRow) => sharedRow.key === key));
  const positional = Object.entries(command.options).find(([name]) => name === command.positional);
  const positionalNote = positional ? ` A positional argument sets ${createFlagRow(...positional).flag}.` : '';
  const sharedGroups = [...Map.groupBy(sharedRows, ({ group }) => group)];
  return [
    `## ${command.name}`,
    `${command.description}.${positionalNote}`,
    ['```sh', ...command.examples.map((example) => `skill-trigger ${example}`), '```'].join('\n'),
    ...(ownRows.length > 0 ? [renderFlagTable(ownRows)] : []),
    'Shared flags:',
    sharedGroups.flatMap(([group, groupRows]) => summarizeSharedGroup(group, groupRows, rows)).join('\n'),
  ];
}

/** Returns the Markdown blocks of the page. */
export function renderCliReference(): string[] {
  const sharedRows = findSharedRows();
  return [
    '# Command line reference',
    INTRODUCTION,
    ...COMMANDS.flatMap((command) => renderCommand(command, sharedRows)),
    '## Shared flags',
    'A row in the table of a command replaces the row of the same flag here.',
    ...[...Map.groupBy(sharedRows, ({ group }) => group)].flatMap(([group, rows]) => [
      `### ${group}`,
      renderFlagTable(rows),
    ]),
  ];
}
