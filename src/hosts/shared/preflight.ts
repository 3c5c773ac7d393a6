import { sep } from 'node:path';
import type { Preflight } from '../../runner/host.ts';
import { readEvents } from '../../runner/read-events.ts';
import type { ModelChoice } from '../../runner/run-spec.ts';
import type { Skill } from '../../skills/skill.ts';
import { UserError } from '../../util/errors.ts';
import { hashJson } from '../../util/hash.ts';
import { type Launcher, launchProcess } from './launcher.ts';
import { startLoopbackServer } from './loopback-server.ts';
import { createSkillResolver } from './standard-entries.ts';
import type { ModelRequest } from './wire-protocol.ts';
import type { Workspace } from './workspace.ts';

const TIMEOUT_SECONDS = 90;
const VOLATILE_VALUE = /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|\d{4}-\d\d-\d\d(T[\d:.+Z-]+)?|127\.0\.0\.1:\d+/g;

export const toJsonText = (path: string) => JSON.stringify(path).slice(1, -1);

/** Matches, in JSON text, each child of `temporaryDirectory`. Their names are random. */
export function createTemporaryPathPattern(temporaryDirectory: string): RegExp {
  return new RegExp(`${RegExp.escape(toJsonText(temporaryDirectory + sep))}\\w+`, 'g');
}

/** The process has a placeholder login, and is terminated at its first request, which gets no response. */
async function captureRequest(launcher: Launcher, workspace: Workspace, skills: Skill[], choice: ModelChoice) {
  const { definition, executable, signal, redactSecrets } = launcher;
  const { protocol, displayName } = definition;
  let request: ModelRequest | undefined;
  let statusText: string | undefined;
  function recordRequest(modelRequest: ModelRequest): void {
    request ??= modelRequest;
    hostProcess.interrupt();
  }
  using server = await startLoopbackServer(protocol.modelPath, (body, response) =>
    recordRequest(protocol.parseRequest(body, response.req.url ?? '')),
  );
  const { model, effort } = choice;
  await using hostProcess = await launchProcess(
    launcher,
    {
      ...{ purpose: 'preflight', prompt: 'preflight', priorMessages: [], workspace, model, effort },
      loopbackUrl: server.url,
      recordRequest,
    },
    skills,
  );
  await readEvents(hostProcess, TIMEOUT_SECONDS, (event) => {
    if (event.type === 'error' && !event.isRetryable && !request) throw new UserError(redactSecrets(event.message));
    if (event.type === 'error') statusText ??= event.message;
    return statusText !== undefined;
  });
  signal.throwIfAborted();
  if (request) return request;
  throw new UserError(
    `${displayName} sent no request to the preflight server at ${server.url} (${redactSecrets(statusText ?? 'no error')}). ` +
      `"${executable}" must be able to connect to this machine's loopback interface.`,
  );
}

/** Records the request of a run. `requestHash` excludes temporary paths, dates and ids. Consumes no tokens. */
export async function runPreflight(
  launcher: Launcher,
  workspace: Workspace,
  skills: Skill[],
  choice: ModelChoice,
): Promise<{ preflight: Preflight; requestHash: string }> {
  const { protocol, maxEntryLength } = launcher.definition;
  const {
    model,
    effort = null,
    listing,
    body,
    estimatedCostUsd = 0,
  } = await captureRequest(launcher, workspace, skills, choice);
  const { resolveSkillName, findSkillByPath } = createSkillResolver(skills, workspace);
  const requestText = JSON.stringify(protocol.getStableBody?.(body) ?? body);
  const stableText = requestText.replace(createTemporaryPathPattern(launcher.temporaryDirectory), '');
  return {
    requestHash: hashJson(stableText.replace(VOLATILE_VALUE, '')),
    preflight: {
      ...{ hostVersion: launcher.hostVersion, model, effort, maxEntryLength, commands: [] },
      estimatedRunCostUsd: estimatedCostUsd,
      listing: listing.map(({ name, text, line, path }) => ({
        name: (path && findSkillByPath(path)) || resolveSkillName(name),
        text,
        line,
      })),
      omittedDescriptions: listing.every(({ text }) => text === '')
        ? launcher.connection.omittedDescriptions
        : undefined,
      requestLength: requestText.length,
    },
  };
}
