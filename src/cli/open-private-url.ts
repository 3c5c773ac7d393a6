import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import open from 'open';

/**
 * Opens `url` through a redirect page in `privateDirectory`, because every local user can read the arguments of the
 * browser's process. `url` must need no HTML escaping.
 */
export async function openPrivateUrl(url: string, privateDirectory: string): Promise<void> {
  const file = join(privateDirectory, 'open.html');
  writeFileSync(
    file,
    `<!doctype html><meta http-equiv="refresh" content="0;url=${url}"><a href="${url}">Continue</a>\n`,
  );
  await open(file);
}
