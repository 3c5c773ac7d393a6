/** The files of a project, and the context that decides which of them the user's own host would read. */
export interface RestrictionRequest {
  /** Relative paths with forward slashes. */
  files: string[];
  /** The directory that the host starts in: the project, or one of its packages. */
  workingDirectory: string;
  /** The user chose a directory other than the skill's project, so only the hooks that it declares itself restrict it. */
  isSeparate: boolean;
  /** The value of `AgentHost.managedSettings`. Defaults to the managed settings that are stored on disk. */
  managedSettings?: Record<string, unknown>;
}

/** Why the model must not read a file. */
export interface FileRestriction {
  /** A `hook` may allow the file, so its name is kept. The file is omitted for every other cause. */
  cause: 'rule' | 'hook' | 'invalid-settings';
  /** The path or name of the settings that cause it. */
  source: string;
  /** Set if `--hooks` runs every hook that restricts the file, so that the file can have its contents. */
  isRunnable?: boolean;
}

/** `path` is one of `RestrictionRequest.files`. */
export type RestrictionFinder = (path: string) => FileRestriction | undefined;
