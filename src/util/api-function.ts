import { UserError } from './errors.ts';
import type { OptionTable } from './options.ts';
import { convertSystemError } from './temporary-directory.ts';
import { suggestNearestName } from './text/suggest-name.ts';

const HOOK_NAMES = ['signal', 'onProgress'];

/** `Options`, where a repeatable option also accepts a single string. */
export type ApiOptions<Options> = {
  [Name in keyof Options]: NonNullable<Options[Name]> extends string[] ? Options[Name] | string : Options[Name];
};

type ApiArguments<Arguments extends unknown[]> = { [Index in keyof Arguments]: ApiOptions<Arguments[Index]> };

type FeatureFunction = (options: never) => Promise<unknown>;

export type ApiFunction<Feature extends FeatureFunction> = (
  ...args: ApiArguments<Parameters<Feature>>
) => ReturnType<Feature>;

function normalizeOptions(table: OptionTable, options: unknown, otherNames: string[]): object {
  if (typeof options !== 'object' || options === null || Array.isArray(options))
    throw new UserError('The argument must be an object of options, such as { skillPath: "skills/pdf" }.');
  const knownNames = [...Object.keys(table), ...HOOK_NAMES, ...otherNames];
  const entries = Object.entries(options).filter(([, value]) => value !== undefined);
  for (const [name, value] of entries) {
    if (!knownNames.includes(name))
      throw new UserError(`"${name}" is not an option of this function.${suggestNearestName(name, knownNames)}`);
    if (name === 'signal' && !(value instanceof AbortSignal)) throw new UserError('signal must be an AbortSignal.');
    if (name === 'onProgress' && typeof value !== 'function') throw new UserError('onProgress must be a function.');
  }
  return Object.fromEntries(
    entries.map(([name, value]) => [name, table[name]?.repeatable && typeof value === 'string' ? [value] : value]),
  );
}

/**
 * Returns the public form of a feature's function, which rejects an option that `table` does not declare. The feature
 * itself ignores such options, because the command line and other features pass their own along. The feature
 * validates the options in `otherNames`, which have no flag.
 */
export function defineApiFunction<Feature extends FeatureFunction>(
  table: OptionTable,
  execute: Feature,
  otherNames: string[] = [],
): ApiFunction<Feature> {
  const executeWithValidation = async (options: unknown = {}) => {
    try {
      return await execute(normalizeOptions(table, options, otherNames) as never);
    } catch (error) {
      throw convertSystemError(error);
    }
  };
  return executeWithValidation as ApiFunction<Feature>;
}
