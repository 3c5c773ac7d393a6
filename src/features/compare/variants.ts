import { UserError } from '../../util/errors.ts';
import type { OptionDeclaration, OptionTable } from '../../util/options.ts';
import { findOptionProblem } from '../../util/resolve-options.ts';
import { suggestNearestName } from '../../util/text/suggest-name.ts';
import type { CompareVariantsOptions, VariantOptions } from './options.ts';
import { VARIANT_KEYS, VARIANT_OPTIONS } from './options.ts';

export interface Variant {
  name: string;
  changes: VariantOptions;
}

export const CURRENT_VARIANT: Variant = { name: 'current', changes: {} };
const MAX_VARIANT_COUNT = 20;
const MAX_QUOTED_LENGTH = 60;
const OPTION_NAMES = Object.keys(VARIANT_OPTIONS);
const DECLARATIONS: OptionTable = VARIANT_OPTIONS;

const isMapping = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

function validateChanges(name: string, changes: unknown): VariantOptions {
  const entries = isMapping(changes) ? Object.entries(changes).filter(([, value]) => value !== undefined) : [];
  if (entries.length === 0)
    throw new UserError(`Variant "${name}" must set at least one of these keys: ${VARIANT_KEYS.join(', ')}.`);
  const validatedEntries = entries.map(([key, rawValue]) => {
    if (!OPTION_NAMES.includes(key))
      throw new UserError(`Variant "${name}": "${key}" is not a variant key.${suggestNearestName(key, OPTION_NAMES)}`);
    const declaration = DECLARATIONS[key] as OptionDeclaration;
    const value = declaration.repeatable ? [rawValue].flat() : rawValue;
    const problem = findOptionProblem(declaration, value);
    if (problem) throw new UserError(`Variant "${name}": ${key} ${problem}.`);
    return [key, value];
  });
  return Object.fromEntries(validatedEntries);
}

/** Parses `KEY=VALUE`. A boolean key needs no value. */
function parseVariant(text: string, definedNames: string[]): Variant {
  const [key = '', value] = text.split(/=(.*)/s);
  const optionName = OPTION_NAMES[VARIANT_KEYS.indexOf(key)];
  if (!optionName) {
    const suggestion = suggestNearestName(key, [...VARIANT_KEYS, ...definedNames]);
    throw new UserError(
      `--variant: "${key.slice(0, MAX_QUOTED_LENGTH)}" is neither a key nor a named variant.${suggestion} The keys are ${VARIANT_KEYS.join(', ')}.`,
    );
  }
  const isBoolean = DECLARATIONS[optionName]?.type === 'boolean';
  if (!isBoolean && value === undefined) throw new UserError(`--variant ${key} has no value. Write ${key}=VALUE.`);
  const parsedValue = isBoolean && [undefined, 'true', 'false'].includes(value) ? value !== 'false' : value;
  return { name: key === 'host' && value ? value : key, changes: validateChanges(key, { [optionName]: parsedValue }) };
}

/** Returns the variants that `variant` lists, or else all of `variants`. Variants with the same key are numbered. */
export function resolveVariants({ variant = [], variants = {} }: CompareVariantsOptions): Variant[] {
  if (!isMapping(variants))
    throw new UserError('variants must map names to options, such as { short: { description: "…" } }.');
  const definedNames = Object.keys(variants);
  const texts = variant.length > 0 ? variant : definedNames;
  if (texts.length === 0)
    throw new UserError(
      'There is no variant to compare. Pass one, such as --variant ref=main or --variant description="…", or add "variants" to the config file.',
    );
  if (texts.length > MAX_VARIANT_COUNT)
    throw new UserError(
      `${texts.length} variants exceed the limit of ${MAX_VARIANT_COUNT}. Select some with --variant.`,
    );
  const selectedVariants = texts.map((text) =>
    definedNames.includes(text)
      ? { name: text, changes: validateChanges(text, variants[text]) }
      : parseVariant(text, definedNames),
  );
  const groups = Map.groupBy(selectedVariants, ({ name }) => name);
  if (groups.has(CURRENT_VARIANT.name))
    throw new UserError(`The variant name "${CURRENT_VARIANT.name}" is reserved for the current state. Rename it.`);
  return selectedVariants.map((item) => {
    const group = groups.get(item.name) ?? [];
    return group.length > 1 ? { ...item, name: `${item.name} ${group.indexOf(item) + 1}` } : item;
  });
}

/** Prefixes a `UserError` with the name of the variant that caused it. */
export function attributeError({ name }: Variant, error: unknown): unknown {
  return error instanceof UserError && name !== CURRENT_VARIANT.name
    ? new UserError(`Variant "${name}": ${error.message}`)
    : error;
}
