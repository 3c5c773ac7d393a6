import type { HostProcess } from '../../runner/host.ts';
import type { PreparedCase } from './case-preparation.ts';
import { attachResources } from './stream-process.ts';
import { copyWorkspace } from './workspace-copy.ts';

/** Starts a process in its own copy of the case's workspace. The copy is removed after the process has been terminated. */
export async function startInPrivateCopy(
  temporaryDirectory: string,
  preparedCase: PreparedCase,
  spawnRun: (preparedCase: PreparedCase) => HostProcess | Promise<HostProcess>,
): Promise<HostProcess> {
  await using stack = new AsyncDisposableStack();
  const workspace = stack.use(await copyWorkspace(temporaryDirectory, preparedCase.workspace));
  const hostProcess = stack.use(await spawnRun({ ...preparedCase, workspace }));
  return attachResources(hostProcess, stack.move());
}
