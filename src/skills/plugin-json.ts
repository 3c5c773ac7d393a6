import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readJson } from '../formats/read-format.ts';
import { MANIFEST_DIRECTORY } from './manifests.ts';
import type { Plugin } from './skill.ts';

const MAX_MEGABYTES = 5;

/** Returns the keys of `plugin.json` that a release uses, unvalidated. A plugin of a marketplace may have no such file. */
export function readPluginJson({ directory }: Plugin): { version?: unknown; experimental?: { evals?: unknown } } {
  const file = join(directory, MANIFEST_DIRECTORY, 'plugin.json');
  return existsSync(file) ? Object(readJson(file, MAX_MEGABYTES)) : {};
}
