/** Usage: install-hosts.ts DIRECTORY "HOST…". Installs the pinned CLIs of these hosts for the GitHub action. */
import { execSync } from 'node:child_process';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { HostId } from '../src/formats/hosts.ts';
import { parseHostIds } from '../src/session/host-selection.ts';

/** Claude Code is a dependency of the main package. */
const PACKAGE_NAMES: Record<HostId, string[]> = {
  'claude-code': [],
  codex: ['@openai/codex'],
  gemini: ['@google/gemini-cli'],
  opencode: ['opencode-ai'],
  copilot: ['@github/copilot'],
};

const [directory = '', hosts = ''] = process.argv.slice(2);
const packageNames = parseHostIds(hosts.match(/\S+/g) ?? []).flatMap((id) => PACKAGE_NAMES[id]);
const sourceDirectory = join(import.meta.dirname, '../test/hosts');
const manifest = JSON.parse(readFileSync(join(sourceDirectory, 'package.json'), 'utf8'));
const devDependencies = Object.fromEntries(packageNames.map((name) => [name, manifest.devDependencies[name]]));
cpSync(join(sourceDirectory, 'package-lock.json'), join(directory, 'package-lock.json'));
writeFileSync(join(directory, 'package.json'), JSON.stringify({ ...manifest, devDependencies }));
execSync('npm install --include=dev --no-audit --no-fund', { cwd: directory, stdio: 'inherit' });
