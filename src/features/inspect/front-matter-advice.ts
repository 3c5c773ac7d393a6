import { distance } from 'fastest-levenshtein';
import type { InspectFinding } from '../../formats/inspect.ts';
import { MAX_DESCRIPTION_LENGTH } from '../../skills/description.ts';
import { findFields } from '../../skills/edit-yaml.ts';
import { createAdvice, locateKey } from '../../skills/findings.ts';
import { findFrontMatterSpan } from '../../skills/front-matter.ts';
import type { Skill } from '../../skills/skill.ts';
import { parseYamlWithoutRepair } from '../../skills/yaml.ts';
import { getLineNumber } from '../../util/text/format.ts';

interface HostDescription {
  name: string;
  frontMatterKeys: readonly string[];
}

const SPECIFICATION_KEYS = ['name', 'description', 'license', 'compatibility', 'metadata', 'allowed-tools'];
const STRING_KEYS = ['description', 'license', 'compatibility', 'allowed-tools'];
const MAX_LENGTHS: Record<string, number> = { name: 64, description: MAX_DESCRIPTION_LENGTH, compatibility: 500 };
const MAX_LINE_COUNT = 500;

/** Patterns of normalized keys that no host reads, each with the key that has the intended effect. */
const KEY_SYNONYMS: [pattern: RegExp, intendedKey: string][] = [
  [/^(use(d|it|this)?when|when|usecases?|(auto)?trigger.*|activat(e|ion).*|keywords)$/, 'when_to_use'],
  [/^desc$/, 'description'],
  [/^(globs?|applyto|filepatterns?)$/, 'paths'],
  [/^tools$/, 'allowed-tools'],
];

const normalizeKey = (key: string) => key.toLowerCase().replace(/[\s_-]/g, '');
const formatKeys = (keys: string[]) => keys.map((key) => `"${key}"`).join(', ');

function findIntendedKey(key: string, knownKeys: string[]): string | undefined {
  const normalizedKey = normalizeKey(key);
  const maxEditDistance = normalizedKey.length > 8 ? 2 : normalizedKey.length > 4 ? 1 : 0;
  return (
    KEY_SYNONYMS.find(
      ([pattern, intendedKey]) => knownKeys.includes(intendedKey) && pattern.test(normalizedKey),
    )?.[1] ?? knownKeys.find((knownKey) => distance(normalizeKey(knownKey), normalizedKey) <= maxEditDistance)
  );
}

function findStringViolation(key: string, value: unknown): string | undefined {
  // A description that is not a string is already reported as a problem.
  if (value === undefined || (key === 'description' && typeof value !== 'string')) return undefined;
  if (typeof value !== 'string' || (key === 'compatibility' && value === '')) {
    const remedy =
      key === 'allowed-tools' ? 'on one line, with spaces between the tools' : 'as a string, or remove the key';
    return `The specification requires a string for ${key}. Write it ${remedy}.`;
  }
  const maxLength = MAX_LENGTHS[key] ?? Infinity;
  const codePointCount = [...value.trim()].length;
  if (codePointCount <= maxLength) return undefined;
  return `The specification allows ${maxLength} characters for ${key}, and this has ${codePointCount}. Shorten it.`;
}

function findNameViolation({ frontMatter, directoryName }: Skill): string | undefined {
  if ((frontMatter.name ?? '') === '')
    return 'The specification requires a name. Add one that equals the directory name.';
  const name = typeof frontMatter.name === 'string' ? frontMatter.name.normalize() : '';
  if (!/^[\p{L}\p{M}\p{N}]+(-[\p{L}\p{M}\p{N}]+)*$/u.test(name) || name !== name.toLowerCase())
    return 'The specification allows only lowercase letters and digits in a name, with single hyphens between them. Rename it.';
  if (name !== directoryName.normalize())
    return `The specification requires the name, "${name}", to equal the directory name, "${directoryName}". Rename one of them.`;
  return findStringViolation('name', name);
}

function findMetadataViolation(metadata: unknown): string | undefined {
  if (metadata === undefined || metadata === null) return undefined;
  // When another line is invalid YAML, `{ … }` is parsed as a string. `checkSyntax` reports that line.
  if (typeof metadata === 'string' && metadata.startsWith('{')) return undefined;
  if (typeof metadata !== 'object' || Array.isArray(metadata))
    return 'The specification requires a mapping for metadata. Write "key: value" lines below it.';
  const invalidKeys = Object.entries(metadata).flatMap(([key, value]) => (typeof value === 'string' ? [] : key));
  if (invalidKeys.length === 0) return undefined;
  return `The specification allows only strings in metadata. Write ${formatKeys(invalidKeys)} as a string in quotes.`;
}

/** Reports YAML that the host accepts and other agents may reject. */
function checkSyntax(skill: Skill, hostName: string): InspectFinding[] {
  const { start, end } = findFrontMatterSpan(skill.source) ?? { start: 0, end: 0 };
  const yamlText = skill.source.slice(start, end);
  const parsed = parseYamlWithoutRepair(yamlText);
  if (!parsed.ok) {
    const line = getLineNumber(skill.source, start) + parsed.line - 1;
    const message = `This line is not valid YAML. ${hostName} repairs it, but other agents may skip the skill. Put the value in quotes, and indent with spaces.`;
    return [createAdvice('spec', { ...locateKey(skill, ''), line }, message)];
  }
  return [...Map.groupBy(findFields(yamlText), ({ key }) => key)]
    .filter(([, fields]) => fields.length > 1)
    .map(([key]) =>
      createAdvice(
        'spec',
        locateKey(skill, key),
        `The key "${key}" is duplicated, and only this value is used. Remove the other.`,
      ),
    );
}

/** Reports violations of the Agent Skills specification, and ignored keys that resemble a known key. */
export function checkFrontMatterKeys(skill: Skill, host: HostDescription): InspectFinding[] {
  const { frontMatter, frontMatterIssue, source } = skill;
  if (frontMatterIssue?.kind === 'unparsed' || frontMatterIssue?.kind === 'not-at-top') return [];
  const findings: InspectFinding[] = [];
  const addViolation = (key: string, message: string | undefined) => {
    if (message) findings.push(createAdvice('spec', locateKey(skill, key), message));
  };

  const knownKeys = [...SPECIFICATION_KEYS, ...host.frontMatterKeys];
  const unknownKeys: string[] = [];
  for (const key of Object.keys(frontMatter).filter((key) => !knownKeys.includes(key))) {
    const intendedKey = findIntendedKey(key, knownKeys);
    if (!intendedKey) {
      unknownKeys.push(key);
      continue;
    }
    const remedy =
      intendedKey in frontMatter ? `Move its content into ${intendedKey}.` : `Did you mean ${intendedKey}?`;
    findings.push(
      createAdvice('look-alike-key', locateKey(skill, key), `${host.name} ignores the key "${key}". ${remedy}`),
    );
  }

  findings.push(...checkSyntax(skill, host.name));
  addViolation('name', findNameViolation(skill));
  for (const key of STRING_KEYS) addViolation(key, findStringViolation(key, frontMatter[key]));
  addViolation('metadata', findMetadataViolation(frontMatter.metadata));
  if (unknownKeys[0] !== undefined)
    addViolation(
      unknownKeys[0],
      `Neither the specification nor ${host.name} defines ${formatKeys(unknownKeys)}. Move custom keys under metadata.`,
    );
  const lineCount = source.trimEnd().split('\n').length;
  if (lineCount > MAX_LINE_COUNT)
    addViolation(
      '',
      `The file has ${lineCount} lines, and the specification recommends fewer than ${MAX_LINE_COUNT}. Move details to separate files.`,
    );
  return findings;
}
