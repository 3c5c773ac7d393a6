/** A file that the host adds to a request by itself. */
export interface InstalledFile {
  /** The absolute path of the user's file. */
  file: string;
  /**
   * What `path` is relative to: the host's configuration directory, the project's root, the plugin, the home directory,
   * or the root of the file system.
   */
  scope: 'personal' | 'project' | 'plugin' | 'home' | 'absolute';
  /** Has forward slashes, and can start with `..`. */
  path: string;
  /** The text of the copy. An agent has only the front matter that the host lists. */
  content: string;
}

/** Removing a part from `InstalledConfiguration.parts` also removes the files that it imports. */
export interface InstalledPart extends InstalledFile {
  kind: 'instructions' | 'agent';
  pluginName?: string;
  /** The files that it imports, at any depth. */
  imports: InstalledFile[];
}

/**
 * What `--installed` adds to an `EnvironmentSpec`, other than skills and routing settings. The skills are in
 * `competitorSkills`, with `isPersonal` or `plugin`.
 */
export interface InstalledConfiguration {
  /** Excludes the files of the fixture. */
  parts: InstalledPart[];
  /** The imported files that have no copy, because it would take effect as configuration. */
  omittedFiles?: string[];
  /** In the host's own format. They select the descriptions that a full listing keeps. */
  usageCounts?: unknown;
  /** In listing order. Any other plugin precedes these. */
  pluginNames: string[];
  /** The directory in which the host starts, relative to the project's root. */
  workingPath: string;
  /** Whether the user has allowed the project's instruction files to import files from outside the project. */
  allowsExternalImports: boolean;
}

/** Returns the hash input for the files of `installed`. It has no path of this machine. */
export function listInstalledContents({ parts }: InstalledConfiguration): unknown[] {
  return parts.map((part) => [
    part.pluginName,
    ...[part, ...part.imports].map(({ scope, path, content }) => [scope, path, content]),
  ]);
}
