#!/usr/bin/env node
import { enableCompileCache } from 'node:module';
import { join } from 'node:path';
import envPaths from 'env-paths';

const SIGNAL_EXIT_CODES = { SIGINT: 130, SIGTERM: 143, SIGHUP: 129 };
const SLOW_EXIT_MS = 2000;

// The default location is the shared temporary directory, where another user could replace the compiled code.
enableCompileCache(join(envPaths('skill-trigger', { suffix: '' }).cache, 'compile-cache'));

const controller = new AbortController();
for (const [signal, exitCode] of Object.entries(SIGNAL_EXIT_CODES))
  process.on(signal, () => controller.abort(exitCode));
controller.signal.addEventListener('abort', () =>
  setTimeout(() => console.error('Waiting up to 30 s, so that a login refresh is not lost.'), SLOW_EXIT_MS).unref(),
);
// A reader that closes the pipe, such as `head`, must not prevent the results from being saved.
process.stderr.on('error', () => {});
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') return;
  console.error(`The result could not be written to stdout (${error.code}).`);
  process.exitCode = 2;
});

// The compile cache applies only to modules that are loaded after it is enabled.
const { runCli } = await import('./cli/main.ts');
const exitCode = await runCli(process.argv.slice(2), controller.signal);
process.exitCode ??= exitCode;
