import { z } from 'zod';
import { UserError } from './errors.ts';
import type { OptionDeclaration, OptionTable, OptionValues, WithDefaults } from './options.ts';
import { describeValue, getFlagName } from './options.ts';

function createValueSchema(declaration: OptionDeclaration): z.ZodType {
  const { type, range: { min, above, max, below } = {} } = declaration;
  const error = `must be ${describeValue(declaration)}`;
  if (type === 'boolean') return z.boolean({ error });
  if (type === 'string') return z.string({ error }).regex(/\S/, 'must not be empty');
  let schema = type === 'integer' ? z.int({ error }) : z.number({ error });
  if (min !== undefined) schema = schema.gte(min, error);
  if (above !== undefined) schema = schema.gt(above, error);
  if (max !== undefined) schema = schema.lte(max, error);
  if (below !== undefined) schema = schema.lt(below, error);
  // `z.number()` rejects Infinity, which is how a caller disables a limit such as `maxCostUsd`.
  const isUnbounded = type === 'number' && max === undefined && below === undefined;
  return isUnbounded ? z.union([schema, z.literal(Infinity)], { error }) : schema;
}

/** Returns why `value` is invalid, as the rest of a sentence that starts with the flag name. */
export function findOptionProblem(declaration: OptionDeclaration, value: unknown): string | undefined {
  const valueSchema = createValueSchema(declaration);
  const schema = declaration.repeatable ? z.array(valueSchema, 'must be an array') : valueSchema;
  return schema.safeParse(value).error?.issues[0]?.message;
}

/** Returns `values`, or throws a `UserError` for the first invalid option. Undeclared properties are not checked. */
export function validateOptions<Table extends OptionTable>(table: Table, values: object): OptionValues<Table> {
  for (const [name, declaration] of Object.entries(table)) {
    const value: unknown = Reflect.get(values, name);
    const problem = value !== undefined && findOptionProblem(declaration, value);
    if (problem) throw new UserError(`--${getFlagName(name, declaration)} ${problem}.`);
  }
  return values;
}

/** Validates `userOptions` and applies the defaults of `table`. Other properties, such as `signal`, are kept. */
export function resolveOptions<Table extends OptionTable, Options extends OptionValues<Table>>(
  table: Table,
  userOptions: Options,
): WithDefaults<Options, Table> {
  validateOptions(table, userOptions);
  const defaults = Object.entries(table).map(([name, declaration]) => [name, declaration.default]);
  return Object.fromEntries([...defaults, ...Object.entries(userOptions)].filter(([, value]) => value !== undefined));
}
