import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, relative, resolve } from 'node:path';
import { execa } from 'execa';

export const ROOT = resolve(import.meta.dirname, '../..');
export const CLI = join(ROOT, 'src/cli.ts');
export const PINNED_CLAUDE = join(ROOT, 'node_modules/@anthropic-ai/claude-code/bin/claude.exe');
export const PLACEHOLDER_KEY = 'sk-ant-placeholder-for-tests';
export const STACK_TRACE = /\sat (?:async )?(?:\S+ \()?\S+:\d+:\d+/;

/** Shared by all sandboxes, so that types are stripped once and each sandbox's TMPDIR stays empty. */
const COMPILE_CACHE_DIRECTORY = join(ROOT, 'node_modules/.cache/test-compile-cache');
/** Read on import, because `runInProcess` changes TMPDIR. */
const SYSTEM_TEMPORARY_DIRECTORY = realpathSync(tmpdir());

/** Writes `{ 'a/b.txt': 'text', 'c.json': { an: 'object' } }` under `directory`. */
export function writeFiles(directory, files) {
  for (const [path, content] of Object.entries(files)) {
    const isSerialized = typeof content === 'string' || Buffer.isBuffer(content);
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), isSerialized ? content : JSON.stringify(content, null, 2));
  }
}

/** Returns the text of every file under `directory`, by relative path. */
export function readFiles(directory) {
  return Object.fromEntries(
    readdirSync(directory, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => join(entry.parentPath, entry.name))
      .map((file) => [relative(directory, file), readFileSync(file, 'utf8')]),
  );
}

/**
 * Creates a HOME, a TMPDIR, a working directory and an environment that inherits nothing. In it, `claude` is the pinned
 * Claude Code and the only endpoint is `modelUrl`. Tests call `setUpSandbox`, which also removes it.
 */
export function createSandbox(modelUrl = 'http://127.0.0.1:9') {
  const root = mkdtempSync(join(SYSTEM_TEMPORARY_DIRECTORY, 'st-test-'));
  const [home, tmp, cwd, bin] = ['home', 'tmp', 'cwd', 'bin'].map((name) => join(root, name));
  for (const directory of [home, tmp, cwd, bin]) mkdirSync(directory);
  symlinkSync(PINNED_CLAUDE, join(bin, 'claude'));
  symlinkSync(process.execPath, join(bin, 'node'));
  const env = {
    PATH: [bin, '/usr/bin', '/bin'].join(delimiter),
    HOME: home,
    TMPDIR: tmp,
    NODE_COMPILE_CACHE: COMPILE_CACHE_DIRECTORY,
    ANTHROPIC_API_KEY: PLACEHOLDER_KEY,
    ANTHROPIC_BASE_URL: modelUrl,
    // The loopback model rejects proxy requests, so Claude Code's telemetry cannot leave the machine.
    HTTPS_PROXY: modelUrl,
    NO_PROXY: '127.0.0.1',
  };
  const runProgram = (file, args, options = {}) =>
    execa(file, args, { cwd, reject: false, input: '', ...options, extendEnv: false, env: { ...env, ...options.env } });
  const spawnCli = (args, options) => runProgram(process.execPath, [CLI, ...args], options);
  return {
    ...{ root, home, tmp, cwd, env },
    writeFiles: (files) => writeFiles(cwd, files),
    writeHomeFiles: (files) => writeFiles(home, files),
    readFile: (path) => readFileSync(resolve(cwd, path), 'utf8'),
    /** Writes an executable shell script, and returns its path. */
    writeShellScript(name, body) {
      writeFileSync(join(root, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
      return join(root, name);
    },
    runProgram,
    runClaude: (args, options) => runProgram(PINNED_CLAUDE, args, options),
    /** Always starts a process with the real host adapter. `runCli` does too, except in the integration project. */
    spawnCli,
    runCli: spawnCli,
    remove: () => rmSync(root, { recursive: true, force: true, maxRetries: 5 }),
  };
}
