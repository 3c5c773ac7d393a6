import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { writeFileAtomically } from '../../util/files.ts';
import { replaceFile } from '../../util/replace-file.ts';

/** The tokens of a Google account, its address, and the encrypted credentials of a system without a keychain. */
const LOGIN_FILES = ['oauth_creds.json', 'google_accounts.json', 'gemini-credentials.json'];

const readOptionalFile = (file: string) => (existsSync(file) ? readFileSync(file, 'utf8') : undefined);

/**
 * Returns a function that exchanges the login files of two directories, to be called before and after each process.
 * A link would not work: the CLI stores a refreshed token by renaming a new file.
 */
export function createLoginSynchronizer(userDirectory: string, privateDirectory: string): () => void {
  const synchronizedTexts = new Map<string, string | undefined>();
  return () => {
    for (const name of LOGIN_FILES) {
      const [userFile, privateFile] = [join(userDirectory, name), join(privateDirectory, name)];
      const [userText, privateText] = [readOptionalFile(userFile), readOptionalFile(privateFile)];
      // The user's file takes precedence if it changed too, as it does after a logout or a new login.
      if (userText !== synchronizedTexts.get(name)) {
        if (userText === undefined) rmSync(privateFile, { force: true });
        else replaceFile(privateFile, userText, { mode: 0o600, fsync: false });
        synchronizedTexts.set(name, userText);
      } else if (userText !== undefined && privateText && privateText !== userText) {
        writeFileAtomically(userFile, privateText);
        synchronizedTexts.set(name, privateText);
      }
    }
  };
}
