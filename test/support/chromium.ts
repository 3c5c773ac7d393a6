import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

const listPathCandidates = (name) =>
  (process.env.PATH ?? '').split(delimiter).map((directory) => join(directory, name));

export const CHROMIUM_PATH =
  process.env.CHROMIUM_PATH ||
  ['chromium', 'chromium-browser', 'google-chrome'].flatMap(listPathCandidates).find(existsSync);

export const CHROMIUM_MISSING_MESSAGE = 'Chromium was not found. Add chromium to PATH, or set CHROMIUM_PATH.';

export function launchChromium() {
  if (!CHROMIUM_PATH) throw new Error(CHROMIUM_MISSING_MESSAGE);
  return chromium.launch({ executablePath: CHROMIUM_PATH, args: ['--disable-gpu', '--disable-quic'] });
}
