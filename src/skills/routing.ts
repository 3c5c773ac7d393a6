import type { RoutingKeys } from './skill.ts';

const MAX_FALLBACK_LENGTH = 100;

function coerceToString(value: unknown): string {
  try {
    return String(value ?? '');
  } catch {
    // `String` throws for a mapping that has a `toString` key.
    return '';
  }
}

function coerceToBoolean(value: unknown): boolean {
  return typeof value !== 'object' && /^(true|yes|on|1)$/i.test(String(value).trim());
}

/** Returns undefined if every pattern matches all files, because the skill is then always listed. */
function parsePathPatterns(value: unknown): string[] | undefined {
  const patterns = [value]
    .flat()
    .filter((item) => typeof item === 'string')
    .flatMap((item) => item.match(/(?:\{[^{}]*\}|[^,])+/g) ?? [])
    .map((pattern) => pattern.trim())
    .filter(Boolean);
  return patterns.some((pattern) => !/^(\*\*)?(\/\*\*)?$/.test(pattern)) ? patterns : undefined;
}

/** Returns `''` for a missing description. Claude Code accepts a number or a boolean, but not a list or a mapping. */
export function parseDescription({ description }: Record<string, unknown>): string {
  return typeof description === 'object' || description === undefined ? '' : String(description).trim();
}

/** Returns the first line of the body, which Claude Code lists when the description is missing. */
export function getFallbackDescription(body: string): string {
  const line = (body.trimStart().split('\n', 1)[0] ?? '').trim();
  const text = /^#+\s+(\S.*)$/.exec(line)?.[1] ?? line;
  return text.length > MAX_FALLBACK_LENGTH ? `${text.slice(0, MAX_FALLBACK_LENGTH - 3)}...` : text;
}

/** Returns the routing keys other than `description`, with the type coercions of Claude Code. */
export function parseOptionalRoutingKeys(frontMatter: Record<string, unknown>): Omit<RoutingKeys, 'description'> {
  const name = coerceToString(frontMatter.name);
  const whenToUse = coerceToString(frontMatter.when_to_use);
  const paths = parsePathPatterns(frontMatter.paths);
  return {
    ...(name && { name }),
    ...(whenToUse && { when_to_use: whenToUse }),
    ...(paths && { paths }),
    ...(coerceToBoolean(frontMatter['disable-model-invocation']) && { 'disable-model-invocation': true }),
  };
}
