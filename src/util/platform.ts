/** The choices that depend on the operating system. Each function takes the platform, so that tests can inject it. */
import { homedir } from 'node:os';
import { posix, win32 } from 'node:path';

type Env = Record<string, string | undefined>;

export type Shell = 'posix' | 'powershell';

export interface ProcessPolicy {
  /**
   * Whether a child gets its own process group, so that Ctrl-C in the terminal does not reach it. On Windows, its hidden
   * console has that effect, and a detached child would leave the job object that ends it together with its parent.
   */
  isDetached: boolean;
  /** How long a child may take to exit at the end of its input, before it is sent SIGTERM. On Windows, that is a hard kill. */
  signalDelayMs: number;
  /** Whether a child outlives a parent that is killed. */
  needsWatchdog: boolean;
}

export function getProcessPolicy(platform = process.platform): ProcessPolicy {
  return platform === 'win32'
    ? { isDetached: false, signalDelayMs: 5000, needsWatchdog: false }
    : { isDetached: true, signalDelayMs: 0, needsWatchdog: true };
}

/** Returns the shell into which the user pastes commands. Git Bash and MSYS2 set `MSYSTEM`. */
export function detectShell(env: Env = process.env, platform = process.platform): Shell {
  return platform === 'win32' && !env.MSYSTEM ? 'powershell' : 'posix';
}

export function getHomeDirectory(env: Env = process.env, platform = process.platform): string {
  return (platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();
}

/** On Windows, the variable is usually spelled `Path`, and a copy of `process.env` is case-sensitive. */
export function listPathDirectories(env: Env, platform = process.platform): string[] {
  if (platform !== 'win32') return env.PATH?.split(':') ?? [];
  const [, value = ''] = Object.entries(env).findLast(([name]) => name.toUpperCase() === 'PATH') ?? [];
  return value.replaceAll('"', '').split(';').filter(Boolean);
}

export function getTemporaryDirectoryVariable(platform = process.platform): string {
  return platform === 'win32' ? 'TEMP' : 'TMPDIR';
}

/** Converts `c/Users`, which is `C:\Users` in POSIX notation without the leading slash, to a native absolute path. */
export function resolveFromRoot(path: string, platform = process.platform): string {
  return platform === 'win32' ? win32.resolve('/', path.replace(/^(\w)(\/|$)/, '$1:/')) : posix.resolve('/', path);
}
