import { existsSync } from 'node:fs';
import { applyEdits, modify, type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import { UserError } from '../../util/errors.ts';
import { readText, writeFileAtomically } from '../../util/files.ts';
import { hashJson } from '../../util/hash.ts';
import { getLineNumber } from '../../util/text/format.ts';

const MAX_FILE_MEGABYTES = 16;

/** The keys of config.json that hold the login. The others include trusted directories and installed plugins. */
export interface StoredLogin {
  /** By account. Absent if the tokens are in the system's credential store. */
  authTokens?: Record<string, Record<string, unknown>>;
  /** The format of `authTokens` in earlier releases. */
  copilotTokens?: Record<string, string>;
  lastLoggedInUser?: { host?: string; login?: string };
  loggedInUsers?: unknown[];
}

/** Reads a JSON file with comments. A missing or empty file is an empty object. */
export function readConfigurationFile(file: string): Record<string, unknown> {
  const text = existsSync(file) ? readText(file, MAX_FILE_MEGABYTES) : '';
  const errors: ParseError[] = [];
  const value = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error)
    throw new UserError(
      `${file}, line ${getLineNumber(text, error.offset)}: invalid JSON (${printParseErrorCode(error.error)}). Correct the file.`,
    );
  return value ?? {};
}

export function readStoredLogin(configFile: string): StoredLogin {
  const { authTokens, copilotTokens, lastLoggedInUser, loggedInUsers }: StoredLogin = readConfigurationFile(configFile);
  return { authTokens, copilotTokens, lastLoggedInUser, loggedInUsers };
}

export function listStoredSecrets({ authTokens = {}, copilotTokens = {} }: StoredLogin): string[] {
  const tokens = Object.values(authTokens).flatMap((entry) =>
    Object.entries(entry).flatMap(([key, value]) => (/token$/i.test(key) ? [value] : [])),
  );
  return [...tokens, ...Object.values(copilotTokens)].filter((token) => typeof token === 'string');
}

/**
 * Copies each token that a process has replaced in `privateFile` to `userFile`. `initialLogin` is what the process
 * started with. A token that has changed in `userFile` since then is kept, and no token is removed.
 */
export function saveRefreshedTokens(userFile: string, privateFile: string, initialLogin: StoredLogin): void {
  const errors: ParseError[] = [];
  const { authTokens }: StoredLogin = parse(readText(privateFile, MAX_FILE_MEGABYTES), errors) ?? {};
  // A process that was killed can leave an incomplete file.
  if (errors.length > 0) return;
  for (const [account, initialToken] of Object.entries(initialLogin.authTokens ?? {})) {
    const isInitial = (token: unknown) => hashJson(token ?? null) === hashJson(initialToken);
    const token = authTokens?.[account];
    if (!token || isInitial(token) || !isInitial(readStoredLogin(userFile).authTokens?.[account])) continue;
    const text = readText(userFile, MAX_FILE_MEGABYTES);
    const edits = modify(text, ['authTokens', account], token, {
      formattingOptions: { insertSpaces: true, tabSize: 2 },
    });
    writeFileAtomically(userFile, applyEdits(text, edits));
  }
}
