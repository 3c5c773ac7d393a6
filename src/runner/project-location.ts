/** Both paths are absolute. */
export interface ProjectLocation {
  /** The fixture, if there is one. */
  rootDirectory: string;
  /** Where the user starts the host: `rootDirectory`, or a package inside it. */
  workingDirectory: string;
}
