import type { ModelAction, ModelRequest, WireProtocol } from '../shared/wire-protocol.ts';
import { SHELL_TOOL, SKILL_TOOL } from './stream.ts';

interface Part {
  text?: string;
  functionCall?: { name: string; args: Record<string, unknown> };
  functionResponse?: { response: { output?: string; error?: string } };
}

interface Content {
  role?: 'user' | 'model';
  parts: Part[];
}

/** The body of a `streamGenerateContent` request. */
interface GeminiRequest {
  systemInstruction?: Content;
  contents: Content[];
}

/** The CLI escapes nothing, so only the line breaks and the indentation delimit a description. */
const LISTING_ENTRY =
  /^ {2}<skill>\n {4}<name>(.*?)<\/name>\n {4}<description>(.*?)<\/description>\n {4}<location>(.*?)<\/location>\n {2}<\/skill>$/gms;
const INSTRUCTION_FILE = /^--- Context from: .*? ---\n(.*?)\n--- End of Context from: /gms;

const isSessionContext = ({ text }: Part) => Boolean(text?.startsWith('<session_context>'));
const joinTexts = (parts: Part[]) => parts.flatMap(({ text }) => text ?? []).join('');
const getOwnText = ({ parts }: Content) => joinTexts(parts.filter((part) => !isSessionContext(part)));

function parseRequest(body: unknown, url: string): ModelRequest {
  const { systemInstruction, contents } = body as GeminiRequest;
  const promptIndex = contents.findLastIndex(
    ({ role, parts }) => role === 'user' && !parts.some(({ functionResponse }) => functionResponse),
  );
  const laterContents = contents.slice(promptIndex + 1);
  const laterParts = laterContents.flatMap(({ parts }) => parts);
  const sessionContext = joinTexts(contents.flatMap(({ parts }) => parts).filter(isSessionContext));
  return {
    body,
    model: decodeURIComponent(/\/models\/(.+):/.exec(url)?.[1] ?? ''),
    prompt: getOwnText(contents[promptIndex] ?? { parts: [] }),
    priorMessages: contents
      .slice(0, promptIndex)
      .map(
        (content) => ({ role: content.role === 'user' ? 'user' : 'assistant', content: getOwnText(content) }) as const,
      )
      .filter(({ content }) => content !== ''),
    turn: laterContents.filter(({ role }) => role === 'model').length + 1,
    listing: [...joinTexts(systemInstruction?.parts ?? []).matchAll(LISTING_ENTRY)].map(
      ([line, name = '', text = '', path]) => ({ name, text, line, path }),
    ),
    contextTexts: [...sessionContext.matchAll(INSTRUCTION_FILE)].map(([, text = '']) => text),
    toolResults: laterParts.flatMap(({ functionResponse: result }) =>
      result ? (result.response.output ?? result.response.error ?? '') : [],
    ),
    hasActivatedSkill: laterParts.some(({ functionCall }) => functionCall?.name === SKILL_TOOL),
  };
}

function createPart(action: ModelAction): Part {
  const createCall = (name: string, args: Record<string, unknown>) => ({ functionCall: { name, args } });
  switch (action.type) {
    case 'respond':
      return { text: action.text };
    case 'activate-skill':
      return createCall(SKILL_TOOL, { name: action.skillName });
    case 'list-files':
      return createCall('list_directory', { dir_path: '.' });
    case 'run-shell':
      return createCall(SHELL_TOOL, { command: action.command });
    case 'read-file':
      return createCall('read_file', { file_path: action.path });
    case 'write-file':
      return createCall('write_file', { file_path: action.path, content: action.content });
    case 'call-tool':
      return createCall(action.toolName, action.input);
  }
}

export const geminiProtocol: WireProtocol = {
  modelPath: /:streamGenerateContent(\?|$)/,
  parseRequest,
  createEvents(actions, _request, { input, output }) {
    const usageMetadata = { promptTokenCount: input, candidatesTokenCount: output, totalTokenCount: input + output };
    return [
      ...actions.map((action) => ({ candidates: [{ content: { role: 'model', parts: [createPart(action)] } }] })),
      { candidates: [{ finishReason: 'STOP' }], usageMetadata },
    ].map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`);
  },
  getStableBody: (body) => JSON.parse(JSON.stringify(body).replace(/Today's date is .*? \(formatted/, '')),
};
