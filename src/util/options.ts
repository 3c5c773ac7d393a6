/** The permitted values of a numeric option. `min` and `max` are inclusive, and `above` and `below` are exclusive. */
export interface NumericRange {
  readonly min?: number;
  readonly above?: number;
  readonly max?: number;
  readonly below?: number;
}

/** The sections of `--help`, in order. */
const OPTION_GROUPS = [
  'Input',
  'Behavior',
  'Thresholds',
  'Permissions',
  'Model',
  'Sampling',
  'Limits',
  'Output',
] as const;

export type OptionGroup = (typeof OPTION_GROUPS)[number];

/**
 * The only declaration of an option. Its API type, flag, config file key, validation and documentation derive from
 * it. It is plain data, so that `--help` loads neither zod nor the code of a command.
 */
export interface OptionDeclaration {
  readonly type: keyof ValueTypes;
  readonly description: string;
  readonly default?: string | number;
  /** Documents a default that the command computes. */
  readonly defaultDescription?: string;
  readonly range?: NumericRange;
  /** The flag can be repeated, and the API accepts an array. */
  readonly repeatable?: boolean;
  /**
   * In the config file, the value is relative to that file. An `executable` without a directory is found on PATH. A
   * `report` is an output file, which is validated before the command starts.
   */
  readonly path?: boolean | 'executable' | 'report';
  /** The values of a `path` option that are not paths. */
  readonly keywords?: readonly string[];
  /** The option lets a command run code or change the user's files. It must not declare `foundConfig`. */
  readonly grantsPermission?: boolean;
  /**
   * A config file that was found, and not named by `--config`, may have come with an untrusted skill or commit. It can
   * set only the options that declare this property, and only paths inside its own directory. Omit it for an option
   * that writes, grants a permission or replaces a measurement. The values differ in a gate such as `check`:
   *
   * - `allowed`: applied, because it cannot turn a failure into a pass.
   * - `baseline`: applied only with `--update`. Otherwise the setting in the baseline applies.
   * - `input`: refused, because it selects what is tested.
   */
  readonly foundConfig?: 'allowed' | 'baseline' | 'input';
  /** Replaces `range` in a config file that was found. */
  readonly foundConfigRange?: NumericRange;
  /** The only value that a config file that was found can set. */
  readonly foundConfigValue?: string | boolean;
  /** The option affects a run, so the command that replays a failed query includes it. */
  readonly replayed?: boolean;
  /** The flag, if it is not the option name in kebab case. */
  readonly flagName?: string;
  /** Set by `defineOptions`. */
  readonly group?: OptionGroup;
}

/** Keyed by the option name in the API. */
export type OptionTable = Readonly<Record<string, OptionDeclaration>>;

interface ValueTypes {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
}

type OptionValue<Declaration extends OptionDeclaration> = Declaration extends { repeatable: true }
  ? ValueTypes[Declaration['type']][]
  : ValueTypes[Declaration['type']];

/** The options that a caller may pass. */
export type OptionValues<Table extends OptionTable> = { -readonly [Name in keyof Table]?: OptionValue<Table[Name]> };

/** `Options` after `resolveOptions`: each option that has a `default` in `Table` is defined. */
export type WithDefaults<Options, Table extends OptionTable> = Options & {
  -readonly [Name in keyof Table as Table[Name] extends { default: unknown } ? Name : never]: OptionValue<Table[Name]>;
};

/** Turns a misspelled property of a declaration into a compile error. */
type WithoutUnknownProperties<Table> = {
  [Name in keyof Table]: Record<Exclude<keyof Table[Name], keyof OptionDeclaration>, never>;
};

export const RATIO_RANGE = { min: 0, max: 1 } as const;

/** Assigns the options to `group`. The literal types put each description and default into the published types. */
export function defineOptions<const Table extends OptionTable>(
  group: OptionGroup,
  table: Table & NoInfer<WithoutUnknownProperties<Table>>,
): Table {
  const entries = Object.entries<OptionDeclaration>(table);
  return Object.fromEntries(
    entries.map(([name, declaration]) => [name, { ...declaration, group }]),
  ) as OptionTable as Table;
}

export function pickOptions<Table extends OptionTable, Name extends keyof Table>(
  table: Table,
  ...names: Name[]
): Pick<Table, Name> {
  return Object.fromEntries(names.map((name) => [name, table[name]])) as Pick<Table, Name>;
}

export function omitOptions<Table extends OptionTable, Name extends keyof Table & string>(
  table: Table,
  ...names: Name[]
): Omit<Table, Name> {
  const omittedNames = new Set<string>(names);
  return Object.fromEntries(Object.entries(table).filter(([name]) => !omittedNames.has(name))) as Omit<Table, Name>;
}

/** Returns the entries of `table` in the order of `--help`. */
export function listOptionsByGroup(table: OptionTable): [name: string, declaration: OptionDeclaration][] {
  const getGroupIndex = ({ group = 'Behavior' }: OptionDeclaration) => OPTION_GROUPS.indexOf(group);
  return Object.entries(table).toSorted(([, a], [, b]) => getGroupIndex(a) - getGroupIndex(b));
}

/** Returns the flag without its leading dashes. */
export function getFlagName(optionName: string, { flagName }: OptionDeclaration): string {
  return flagName ?? optionName.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

export function isPathValue({ path, keywords }: OptionDeclaration, value: unknown): value is string {
  return Boolean(path) && typeof value === 'string' && !keywords?.includes(value);
}

function describeRange({ min, above, max, below }: NumericRange): string {
  const upperBound = below === undefined ? max : `below ${below}`;
  if (above !== undefined) return ` above ${above}${upperBound === undefined ? '' : `, up to ${upperBound}`}`;
  if (min !== undefined) return upperBound === undefined ? ` of at least ${min}` : ` from ${min} to ${upperBound}`;
  return upperBound === undefined ? '' : ` up to ${upperBound}`;
}

/** Describes one valid value, for example "an integer from 1 to 100". */
export function describeValue({ type, range = {} }: OptionDeclaration): string {
  const typeNames = { string: 'a string', number: 'a number', integer: 'an integer', boolean: 'true or false' };
  return typeNames[type] + describeRange(range);
}

/** Returns the command-line arguments for the values in `options` that `table` declares. */
export function formatArguments(table: OptionTable, options: object): string[] {
  return Object.entries(table).flatMap(([name, declaration]) => {
    const flag = `--${getFlagName(name, declaration)}`;
    const values: unknown[] = [Reflect.get(options, name) ?? []].flat();
    return values.filter((value) => value !== false).map((value) => (value === true ? flag : `${flag}=${value}`));
  });
}
