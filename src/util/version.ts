import { readFileSync } from 'node:fs';
import { findPackageJSON } from 'node:module';
import { dirname } from 'node:path';

const packageFile = findPackageJSON(import.meta.url) as string;

export const PACKAGE_DIRECTORY = dirname(packageFile);
export const VERSION: string = JSON.parse(readFileSync(packageFile, 'utf8')).version;
