/** One hook of the user, the project or a plugin. */
export interface Hook {
  /** The host's name of the event, such as `UserPromptSubmit`. */
  event: string;
  /** The absolute path of the file that declares it. */
  file: string;
  /** The command line, URL or prompt, for messages. */
  command: string;
  /** Selects the tools or the kinds of session that it applies to. */
  matcher?: string;
  /** The declaration in the host's own format. */
  definition: Record<string, unknown>;
  /** The hash of the declaration, and of the files that its command names. Equal on every machine. */
  hash: string;
  /** The directory in which the user starts the host. Absent for a skill without a project. */
  projectDirectory?: string;
  plugin?: { id: string; directory: string };
}

/** A hook whose files have not been read. */
export type DeclaredHook = Omit<Hook, 'hash'>;
