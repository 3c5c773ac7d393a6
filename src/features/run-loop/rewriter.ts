import { DEFAULT_HOST_ID } from '../../formats/hosts.ts';
import type { RunnerContext } from '../../runner/context.ts';
import { requireService } from '../../runner/host.ts';
import { HostNotInstalledError } from '../../runner/host-installation.ts';
import type { SelectedHost } from '../../session/host-selection.ts';
import { selectHosts } from '../../session/host-selection.ts';
import type { Session } from '../../session/session.ts';

/** Returns Claude Code, unless it is not installed or has no login. */
async function connectDefaultHost(session: Session): Promise<RunnerContext | undefined> {
  const { claudePath, hostPath = [], timeout } = session.options;
  const ownPaths = hostPath.filter((text) => text.startsWith(`${DEFAULT_HOST_ID}=`));
  const [selectedHost] = (await selectHosts([DEFAULT_HOST_ID], { claudePath, hostPath: ownPaths })) as [SelectedHost];
  try {
    const host = await session.connectHost(selectedHost, {});
    // `--model` and `--effort` belong to the measured host.
    if (host.login?.type !== 'none') return { ...session, adapter: selectedHost.adapter, host, options: { timeout } };
  } catch (error) {
    if (!(error instanceof HostNotInstalledError)) throw error;
  }
  return undefined;
}

/** Returns the context of the rewriter's requests: Claude Code if it is usable, and otherwise the measured host. */
export async function connectRewriter(session: Session): Promise<RunnerContext> {
  if (session.adapter.id === DEFAULT_HOST_ID) return session;
  const context = (await connectDefaultHost(session)) ?? session;
  const { adapter, host } = context;
  requireService(adapter, host.prepareGenerator, 'structured output, which the rewriter needs');
  session.addNote(`The rewriter uses ${adapter.displayName}${host.login ? ` (${host.login.description})` : ''}.`);
  return context;
}
