/** The front-matter keys that determine whether and how a skill is listed. */
export interface RoutingKeys {
  name?: string;
  /** The effective value: the first line of the body when the front matter has no description. */
  description: string;
  when_to_use?: string;
  paths?: string[];
  'disable-model-invocation'?: boolean;
}

export interface Plugin {
  name: string;
  directory: string;
}

export interface FrontMatterIssue {
  kind: 'unparsed' | 'no-description' | 'not-at-top' | 'cut-at-hash';
  line: number;
  /** The cause and the remedy, without the file and line. */
  message: string;
}

export interface Skill {
  file: string;
  /** An absolute path. */
  directory: string;
  directoryName: string;
  plugin?: Plugin;
  /**
   * Set for a project's skill or command: the directory that contains its `.claude`, relative to the project's root with
   * forward slashes, such as `.`, `packages/shop` or `..`. The path and form of an entry depend only on this field,
   * `declarationIndex`, `plugin.name`, `listedName`, `routing` and whether `file` is named SKILL.md, so a baseline must store and restore it.
   */
  projectPath?: string;
  /** Set by `--installed` for a skill or command that the host loads from the user's configuration directory. */
  isPersonal?: boolean;
  /** Set for a competitor that `--installed` adds from outside the project. A baseline must not store it. */
  isPrivate?: boolean;
  /** The index of the path by which a plugin declares the skill, which orders the listing. Absent for the first. */
  declarationIndex?: number;
  /** The name in the listing: `name` or `plugin:name`. */
  listedName: string;
  /** The other names that the host resolves to this skill. */
  aliases: string[];
  routing: RoutingKeys;
  frontMatter: Record<string, unknown>;
  body: string;
  /** The complete text of the file. */
  source: string;
  /** Set when the host does not parse the front matter as the author intended. */
  frontMatterIssue?: FrontMatterIssue;
  /** The file of a command in the same plugin that is listed instead of this skill. */
  shadowingFile?: string;
}

/** The names and the location of a skill, which are known even if its file cannot be loaded. */
export type SkillIdentity = Pick<Skill, 'file' | 'directory' | 'directoryName' | 'plugin' | 'listedName' | 'aliases'>;

/** A skill of a collection that the host does not load. If its name is taken, `listedName` is its path. */
export interface UnloadedSkill extends SkillIdentity {
  /** The file, the cause and the remedy. */
  problem: string;
}

/** Returns a copy with a new description and no `frontMatterIssue`. `source` and `frontMatter` are unchanged. */
export function replaceDescription(skill: Skill, description: string): Skill {
  const { frontMatterIssue: _, ...otherFields } = skill;
  return { ...otherFields, routing: { ...skill.routing, description } };
}
