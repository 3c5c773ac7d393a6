import { chmodSync, rmSync } from 'node:fs';
import { execa } from 'execa';

rmSync('dist', { recursive: true, force: true });
await execa('tsc', { preferLocal: true, stdio: 'inherit' });
// Keeps the command that `npm link` installed executable after a rebuild.
chmodSync('dist/cli.js', 0o755);
