import { getStats } from '../../skills/directories.ts';
import { findSkills } from '../../skills/find-skills.ts';
import { UserError } from '../../util/errors.ts';
import { resolveOptions } from '../../util/resolve-options.ts';
import type { ForgeOptions } from './options.ts';
import { FORGE_OPTIONS } from './options.ts';
import { readRequirement } from './requirement.ts';

/** With fewer queries of one label, the description optimizer has no held-out set. */
const MIN_QUERIES_PER_LABEL = 2;

function validateOptions(options: ForgeOptions): void {
  if (!options.input) throw new UserError('Pass the requirement file: skill-trigger forge --input requirement.yaml');
  for (const name of ['positives', 'negatives'] as const)
    if ((options[name] ?? MIN_QUERIES_PER_LABEL) < MIN_QUERIES_PER_LABEL)
      throw new UserError(`--${name} must be at least ${MIN_QUERIES_PER_LABEL}.`);
  if (options.fixture && !getStats(options.fixture)?.isDirectory())
    throw new UserError(`${options.fixture}: the fixture is not a directory.`);
}

/** Validates the options, and reads the user's files. Starts no process. */
export function readForgeInput(userOptions: ForgeOptions) {
  const options = resolveOptions(FORGE_OPTIONS, userOptions);
  validateOptions(options);
  const { requirement, source } = readRequirement(options.input);
  const competitors = (options.with ?? [])
    .flatMap((path) => findSkills(path).skills)
    .filter(({ directoryName }) => directoryName !== requirement.name);
  return { options, requirement, source, competitors };
}
