import { basename, dirname, resolve } from 'node:path';
import { UserError } from '../util/errors.ts';
import { readText } from '../util/files.ts';
import { splitFrontMatter } from './front-matter.ts';
import { getFallbackDescription, parseDescription, parseOptionalRoutingKeys } from './routing.ts';
import type { FrontMatterIssue, Plugin, Skill, SkillIdentity } from './skill.ts';

/** A file that the host loads, and how it is declared. Together they determine its listed name. */
export interface SkillSource {
  file: string;
  plugin?: Plugin;
  /** The name of a command, without the plugin prefix. */
  command?: string;
  /** The description from the plugin's manifest, which replaces that of a command. */
  description?: string;
  /** Whether the plugin declares the skill's own directory instead of its parent. */
  isDeclaredDirectly?: boolean;
  declarationIndex?: Skill['declarationIndex'];
}

const MAX_READ_MEGABYTES = 5;
const MAX_SKILL_BYTES = 1_000_000;
const MAX_COMMAND_OR_PLUGIN_SKILL_BYTES = 1024 * 1024;

export function readSkillText(file: string): string {
  try {
    return readText(file, MAX_READ_MEGABYTES);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw code ? new UserError(`${file}: cannot be read (${code}). Check its permissions and links.`) : error;
  }
}

/** `name` is the value of the front-matter key. */
function resolveNames(
  { plugin, command, isDeclaredDirectly }: SkillSource,
  directoryName: string,
  name: string | undefined,
): Pick<Skill, 'listedName' | 'aliases'> {
  if (!plugin) {
    const listedName = command ?? directoryName;
    return { listedName, aliases: name && name !== listedName ? [name] : [] };
  }
  const prefix = `${plugin.name}:`;
  const unprefixedName = name?.startsWith(prefix) ? name.slice(prefix.length) : name;
  const localName =
    command ?? ((isDeclaredDirectly && unprefixedName?.trim()) || directoryName).replace(/[^\w-]/g, '-');
  const listedName = prefix + localName;
  // Without the prefix, the directory name never resolves to the skill, and `name` does only if it has no colon.
  const aliases = name ? [prefix + unprefixedName, ...(name.includes(':') ? [] : [name])] : [];
  return { listedName, aliases: aliases.filter((alias) => alias !== listedName) };
}

/** Returns the identity that a skill has without its front matter. */
export function identifySkillSource(source: SkillSource): SkillIdentity {
  const { file, plugin } = source;
  const directory = dirname(resolve(file));
  const directoryName = basename(directory);
  return { file, directory, directoryName, plugin, ...resolveNames(source, directoryName, undefined) };
}

/** Returns what Claude Code lists for a file with no description and an empty body. */
function getPlaceholderDescription({ plugin, command }: SkillSource): string {
  if (plugin) return command ? 'Plugin command' : 'Plugin skill';
  return command ? 'Custom command' : 'Skill';
}

function createMissingDescriptionIssue(
  text: string,
  frontMatter: Record<string, unknown>,
  fallback: string,
): FrontMatterIssue {
  const effect = fallback
    ? `Claude Code lists ${JSON.stringify(fallback)} instead`
    : 'Claude Code does not list the skill';
  const lineIndex =
    'description' in frontMatter ? text.split('\n').findIndex((line) => /^description\b/.test(line)) : 0;
  const message =
    frontMatter.description instanceof Object
      ? `YAML parses the description as a list or a mapping, so ${effect}. Put it in quotes.`
      : `There is no description, so ${effect}. Add "description:" to the front matter, between two lines of ---.`;
  return { kind: 'no-description', line: Math.max(lineIndex, 0) + 1, message };
}

function parseSkillSource(text: string, source: SkillSource): Skill {
  const { file, plugin, command, declarationIndex } = source;
  const directory = dirname(resolve(file));
  const { frontMatter, body, issue: syntaxIssue } = splitFrontMatter(text);
  const { name: declaredName, paths, ...otherKeys } = parseOptionalRoutingKeys(frontMatter);
  // Outside a plugin, a command ignores `name`. `paths` applies only to a skill outside a plugin.
  const name = command && !plugin ? undefined : declaredName;
  const declaredDescription = source.description ?? parseDescription(frontMatter);
  const isUnlisted = plugin && !declaredDescription && !otherKeys.when_to_use;
  const description =
    declaredDescription || (isUnlisted ? '' : getFallbackDescription(body) || getPlaceholderDescription(source));
  const frontMatterIssue =
    syntaxIssue ?? (declaredDescription ? undefined : createMissingDescriptionIssue(text, frontMatter, description));
  return {
    file,
    directory,
    directoryName: command?.split(':').at(-1) ?? basename(directory),
    ...(plugin && { plugin }),
    ...(declarationIndex && { declarationIndex }),
    ...resolveNames(source, basename(directory), name),
    routing: { ...(name && { name }), description, ...otherKeys, ...(paths && !plugin && !command && { paths }) },
    frontMatter,
    body,
    source: text,
    ...(frontMatterIssue && { frontMatterIssue }),
  };
}

export function parseSkill(text: string, file: string, plugin?: Plugin): Skill {
  return parseSkillSource(text, { file, plugin });
}

export function readSkillSource(source: SkillSource): Skill {
  const text = readSkillText(source.file);
  const maxBytes = source.plugin || source.command ? MAX_COMMAND_OR_PLUGIN_SKILL_BYTES : MAX_SKILL_BYTES;
  if (Buffer.byteLength(text) > maxBytes)
    throw new UserError(`${source.file}: Claude Code skips a skill over 1 MB. Move the details to separate files.`);
  return parseSkillSource(text, source);
}

export function readSkill(file: string, plugin?: Plugin): Skill {
  return readSkillSource({ file, plugin });
}
