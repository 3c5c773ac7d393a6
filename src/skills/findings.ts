import type { AdviceKind, InspectFinding, ProblemKind } from '../formats/inspect.ts';
import { UserError } from '../util/errors.ts';
import { toDisplayPath } from '../util/paths.ts';
import { getKeyLine } from './edit-front-matter.ts';
import type { Skill } from './skill.ts';

export interface FindingLocation {
  file: string;
  line?: number;
  /** The listed name of the skill. */
  skill?: string;
}

export function locateKey(skill: Skill, key: string): FindingLocation {
  return { file: skill.file, line: getKeyLine(skill, key), skill: skill.listedName };
}

function createFindingFields({ file, line = 1, skill }: FindingLocation, message: string) {
  return { skill: skill ?? null, file: toDisplayPath(file), line, message };
}

export function createProblem(kind: ProblemKind, location: FindingLocation, message: string): InspectFinding {
  return { severity: 'problem', kind, ...createFindingFields(location, message) };
}

export function createAdvice(kind: AdviceKind, location: FindingLocation, message: string): InspectFinding {
  return { severity: 'advice', kind, ...createFindingFields(location, message) };
}

/** Does not change a first word that is a front-matter key, such as `when_to_use`. */
export function capitalizeMessage(message: string): string {
  return message.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase());
}

/**
 * Splits a `UserError` of the form `file, line N: cause` into its location and cause, and rethrows any other error.
 * Without `knownFile`, the message must start with the path of a JSON file.
 */
export function parseErrorLocation(error: unknown, knownFile?: string): [location: FindingLocation, cause: string] {
  if (!(error instanceof UserError)) throw error;
  const file = knownFile ?? /^.*?\.json(?=[,:])/s.exec(error.message)?.[0] ?? '.';
  const remainder = error.message.startsWith(file) ? error.message.slice(file.length) : error.message;
  const [prefix = '', line = '1'] = /^(?:, line (\d+))?[,:] /.exec(remainder) ?? [];
  return [{ file, line: Number(line) }, capitalizeMessage(remainder.slice(prefix.length))];
}
