/** An error that the user can fix. Its message says what is wrong, where, and what to do. The command exits with 2. */
export class UserError extends Error {
  override name = 'UserError';
}

/** A limit or repeated model failures ended work that had started. The finished runs are in the run cache. */
export class EvaluationStoppedError extends UserError {}

/** Ends every message about work that stopped early. */
export const RESUME_HINT = 'Finished runs are cached: run the same command again to resume.';

/** Returns the `code` of a system error, such as `ENOENT`. */
export function getErrorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** Converts a system error to a `UserError` with the message `<path>: <problem> (<code>). <remedy>`. */
export function createFileError(error: unknown, path: string, problem: string, remedy?: string): UserError {
  const message = `${path}: ${problem} (${getErrorCode(error) ?? error}).`;
  return new UserError(remedy ? `${message} ${remedy}` : message, { cause: error });
}
