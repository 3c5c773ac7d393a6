import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { PriorMessage } from '../../formats/eval-case.ts';
import type { EnvironmentSpec } from '../../runner/run-spec.ts';
import { UserError } from '../../util/errors.ts';
import { hashJson } from '../../util/hash.ts';
import { toJsonText } from '../shared/preflight.ts';
import type { Workspace } from '../shared/workspace.ts';
import { getWorkspaceContainer } from '../shared/workspace-copy.ts';
import type { LaunchContext } from './launch.ts';
import { type RequestCapture, runPreflight } from './preflight.ts';
import type { Launch } from './process.ts';
import { getConfigDirectory } from './settings.ts';
import type { TranscriptRecord } from './transcripts/records.ts';

/** The records of a conversation's first turn. */
interface RecordedTurn {
  prompt: TranscriptRecord;
  /** What the CLI added to the prompt: the listing, instruction files and the environment. */
  attachments: TranscriptRecord[];
  response: TranscriptRecord;
  configDirectory: string;
}

function parseRecordedTurn(transcript: RequestCapture['transcript']): RecordedTurn {
  const records: TranscriptRecord[] = transcript?.text.match(/^\{.*\}$/gm)?.map((line) => JSON.parse(line)) ?? [];
  const prompt = records.find(({ type, isMeta }) => type === 'user' && !isMeta);
  const response = records.find(({ type }) => type === 'assistant');
  if (!transcript || !prompt || !response)
    throw new UserError(
      'Claude Code saved no transcript, so earlier messages cannot be sent. Remove the setting that disables session persistence.',
    );
  const attachments = records
    .slice(0, records.indexOf(response))
    // A snapshot would replace the system prompt and the tools of the user's login with those of the placeholder login.
    .filter(({ attachment }) => attachment && attachment.type !== 'prompt_snapshot');
  return { prompt, attachments, response, configDirectory: transcript.configDirectory };
}

/** Consecutive messages of one role become one message, because the CLI would insert a response of its own. */
function mergeConsecutiveMessages(messages: PriorMessage[]): PriorMessage[] {
  const merged: PriorMessage[] = [];
  for (const { role, content } of messages) {
    const previous = merged.at(-1);
    if (previous?.role === role) previous.content += `\n\n${content}`;
    else merged.push({ role, content });
  }
  return merged;
}

function createMessageRecord({ prompt, response }: RecordedTurn, { role, content }: PriorMessage): object {
  const { timestamp } = prompt;
  if (role === 'user') return { type: role, timestamp, message: { role, content } };
  const id = `msg_${randomUUID().replaceAll('-', '')}`;
  return { type: role, timestamp, message: { ...response.message, id, content: [{ type: 'text', text: content }] } };
}

/**
 * Writes the transcripts that runs resume. The CLI adds a listing to a transcript that has none or an outdated one, and
 * puts it beside the query. So the first turn is recorded in the current environment, with a placeholder prompt. The
 * messages are then inserted as text, and the CLI never processes their slash commands and `@` mentions.
 */
export class ConversationWriter {
  readonly #context: LaunchContext;
  readonly #spec: EnvironmentSpec;
  readonly #turns = new WeakMap<Workspace, Promise<RecordedTurn>>();
  readonly #files = new Map<string, string>();

  constructor(context: LaunchContext, spec: EnvironmentSpec) {
    this.#context = context;
    this.#spec = spec;
  }

  /** Returns the arguments that put `messages` before the prompt. `launch` runs in `workspace` or in a copy of it. */
  async createArguments(messages: PriorMessage[], workspace: Workspace, launch: Launch): Promise<string[]> {
    if (messages.length === 0) return [];
    const turn = await this.#turns.getOrInsertComputed(workspace, () => this.#recordTurn(workspace));
    const configDirectory = getConfigDirectory(launch.env);
    const file = this.#files.getOrInsertComputed(hashJson([launch.cwd, configDirectory, messages]), () => {
      // The CLI would repeat the environment and the instruction files if their paths differed from the recorded ones.
      const attachments = JSON.stringify(turn.attachments)
        .replaceAll(this.#getCopyRoot(workspace.directory), () => this.#getCopyRoot(launch.cwd))
        .replaceAll(toJsonText(turn.configDirectory), () => toJsonText(configDirectory));
      return this.#writeTranscript({ ...turn, attachments: JSON.parse(attachments) }, messages);
    });
    return ['--resume', file, '--fork-session'];
  }

  #getCopyRoot(workspaceDirectory: string): string {
    return toJsonText(getWorkspaceContainer(this.#context.temporaryDirectory, workspaceDirectory));
  }

  async #recordTurn(workspace: Workspace): Promise<RecordedTurn> {
    const { transcript } = await runPreflight({ ...this.#context, savesTranscript: true }, workspace, this.#spec);
    return parseRecordedTurn(transcript);
  }

  #writeTranscript(turn: RecordedTurn, messages: PriorMessage[]): string {
    const records = mergeConsecutiveMessages(messages)
      .map((message) => createMessageRecord(turn, message))
      .toSpliced(1, 0, ...turn.attachments);
    const sessionId = randomUUID();
    const uuids = records.map(() => randomUUID());
    const lines = records.map((record, index) =>
      JSON.stringify({ ...record, sessionId, uuid: uuids[index], parentUuid: uuids[index - 1] ?? null }),
    );
    const file = join(this.#context.temporaryDirectory, `${sessionId}.jsonl`);
    writeFileSync(file, `${lines.join('\n')}\n`, { mode: 0o600 });
    return file;
  }
}
