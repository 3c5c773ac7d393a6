/**
 * Made-up managed settings. Claude Code reads them only from `/etc/claude-code`, so each command runs in a private mount
 * namespace with an overlay on `/etc`. The machine's own `/etc` is never written.
 *
 *     test('…', async (context) => {
 *       const sandbox = await setUpSandbox(files, script);
 *       const managed = setUpManagedSettings(context, sandbox, { 'managed-settings.json': { model: 'haiku' } });
 *       await managed.runCli(['run-eval', ...]);
 *     });
 */
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { CLI, PINNED_CLAUDE, writeFiles } from './sandbox.ts';

/** The overlay creates the mount point, and the bind mount hides any managed settings of the machine. */
const MOUNT_SCRIPT =
  'mount -t overlay overlay -o "lowerdir=$0:/etc" /etc && mount --bind "$0/$1" "/etc/$1" && shift && exec "$@"';

/**
 * Returns `runProgram`, `runClaude` and `runCli` of `sandbox`, with `files` in `/etc/<directoryName>`, and `writeFiles` to
 * change them. Skips the test of `context` where mount namespaces are unavailable.
 */
export function setUpManagedSettings(context, sandbox, files, directoryName = 'claude-code') {
  const overlayDirectory = mkdtempSync(join(sandbox.root, 'etc-'));
  const settingsDirectory = join(overlayDirectory, directoryName);
  mkdirSync(settingsDirectory);
  writeFiles(settingsDirectory, files);
  const unshareArgs = [
    '--map-root-user',
    '--mount',
    '--propagation',
    'private',
    'sh',
    '-c',
    MOUNT_SCRIPT,
    overlayDirectory,
    directoryName,
  ];
  const probe = spawnSync('unshare', [...unshareArgs, 'true'], { env: sandbox.env, encoding: 'utf8' });
  if (probe.status !== 0)
    context.skip(`managed settings need a private mount namespace: ${probe.error?.message ?? probe.stderr.trim()}`);

  const runProgram = (file, args, options) => sandbox.runProgram('unshare', [...unshareArgs, file, ...args], options);
  return {
    runProgram,
    runClaude: (args, options) => runProgram(PINNED_CLAUDE, args, options),
    runCli: (args, options) => runProgram(process.execPath, [CLI, ...args], options),
    writeFiles: (newFiles) => writeFiles(settingsDirectory, newFiles),
  };
}
