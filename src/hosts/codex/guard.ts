import { isAbsolute, resolve } from 'node:path';
import { parse } from 'unbash';
import { isReadOnlyBashCommand } from '../shared/read-only/bash.ts';
import { isReadablePath } from '../shared/read-only/paths.ts';
import { isReadOnlyPowerShellCommand } from '../shared/read-only/powershell.ts';
import { listCommands } from '../shared/shell-reads.ts';
import { findWriteProblem } from '../shared/writable-paths.ts';
import type { CommandApproval, FileChange } from './app-server.ts';

const POSIX_SHELL = /[\\/](ba|z|da)?sh -l?c$/;
const POWERSHELL = /[\\/](pwsh|powershell)(\.exe)?( -No(Profile|Logo))* -Command$/i;

/** Codex reports a command as the quoted arguments of a shell. Returns undefined for any other form. */
export function parseShellCall(command: string): { shell: string; script: string; isPowerShell: boolean } | undefined {
  const [call, ...otherCalls] = listCommands(parse(command));
  if (!call || otherCalls.length > 0) return undefined;
  const words = [call.name, ...call.args].map((word) => (word?.type === 'Word' ? word.value : ''));
  const prefix = words.slice(0, -1).join(' ');
  const isPowerShell = POWERSHELL.test(prefix);
  if (!isPowerShell && !(words.length === 3 && POSIX_SHELL.test(prefix))) return undefined;
  return { shell: words[0] ?? '', script: words.at(-1) ?? '', isPowerShell };
}

/** Codex's read-only sandbox can read every file, so only commands that read the workspace are approved. */
export function isAllowedCommand(approval: CommandApproval, workspaceDirectory: string): boolean {
  const { kind = 'command', command, cwd, networkApprovalContext, additionalPermissions } = approval;
  const call = parseShellCall(command ?? '');
  if (!call || !cwd || kind !== 'command' || networkApprovalContext || additionalPermissions) return false;
  const scope = { readableDirectories: [workspaceDirectory], workingDirectories: [cwd] };
  // The model can name the shell, and a file of the fixture could have such a name.
  if (!isAbsolute(call.shell) || isReadablePath(call.shell, scope) || !isReadablePath('.', scope)) return false;
  return (call.isPowerShell ? isReadOnlyPowerShellCommand : isReadOnlyBashCommand)(call.script, scope);
}

/** `workspaceDirectory` must be a private copy. Codex has read its configuration before the first patch. */
export function isAllowedPatch(changes: FileChange[], workspaceDirectory: string): boolean {
  const paths = changes.flatMap(({ path, kind }) => [path, kind?.move_path ?? path]);
  return (
    paths.length > 0 && paths.every((path) => !findWriteProblem(resolve(workspaceDirectory, path), workspaceDirectory))
  );
}
