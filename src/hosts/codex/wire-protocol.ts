import { randomUUID } from 'node:crypto';
import { quoteForShell } from '../../util/text/shell-quote.ts';
import type { ModelAction, ModelRequest, WireProtocol } from '../shared/wire-protocol.ts';
import type { ResponseItem } from './app-server.ts';

interface ResponsesRequest {
  model: string;
  input: ResponseItem[];
  tools?: { name?: string }[];
  reasoning?: { effort?: string };
}

const INSTRUCTIONS_START = '# AGENTS.md instructions';
const ROOT_LINE = /^- `(r\d+)` = `(.*)`$/gm;
const ENTRY_LINE = /^- (.+?): (?:(.*) )?\(file: (.*)\)$/gm;

const listTexts = (parts: ResponseItem['output'] = []) =>
  typeof parts === 'string' ? [parts] : parts.map(({ text = '' }) => text);
const getText = ({ content, output }: ResponseItem) => listTexts(content ?? output).join('\n');
const isContextMessage = ({ content = [] }: ResponseItem) =>
  content.some(({ text = '' }) => /^<(environment_context|skill)>/.test(text) || text.startsWith(INSTRUCTIONS_START));
const isModelItem = ({ role, type = '' }: ResponseItem) => role === 'assistant' || type.endsWith('_call');

function extractListing(texts: string[]): ModelRequest['listing'] {
  const section = texts.findLast((text) => text.startsWith('<skills_instructions>')) ?? '';
  const roots = new Map(section.matchAll(ROOT_LINE).map(([, alias, root]) => [alias, root]));
  return [...section.matchAll(ENTRY_LINE)].map(([line, name = '', text = '', file = '']) => ({
    ...{ name, text, line },
    path: file.replace(/^r\d+(?=[\\/])/, (alias) => roots.get(alias) ?? alias),
  }));
}

function parseRequest(body: unknown): ModelRequest {
  const { model, input, reasoning } = body as ResponsesRequest;
  const promptIndex = input.findLastIndex((item) => item.role === 'user' && !isContextMessage(item));
  const laterItems = input.slice(promptIndex + 1);
  const listTextsByRole = (role: string) =>
    input.flatMap((item) => (item.role === role ? listTexts(item.content) : []));
  const responseCount = laterItems.filter(
    (item, index) => isModelItem(item) && !isModelItem(laterItems[index - 1] ?? {}),
  ).length;
  return {
    ...{ body, model, effort: reasoning?.effort, turn: responseCount + 1 },
    prompt: getText(input[promptIndex] ?? {}),
    priorMessages: input
      .slice(0, promptIndex)
      .flatMap((item) =>
        (item.role === 'user' && !isContextMessage(item)) || item.role === 'assistant'
          ? { role: item.role, content: getText(item) }
          : [],
      ),
    listing: extractListing(listTextsByRole('developer')),
    contextTexts: listTextsByRole('user').filter((text) => text.startsWith(INSTRUCTIONS_START)),
    toolResults: laterItems.filter(({ output }) => output !== undefined).map(getText),
    hasActivatedSkill: JSON.stringify(laterItems.filter(isModelItem)).includes('SKILL.md'),
  };
}

/** Most models have the tools only inside the scripts of `exec`. A tool whose input is text is a custom tool. */
function createCall({ body }: ModelRequest, name: string, input: object | string): object {
  const call_id = `call_${randomUUID()}`;
  if (!(body as ResponsesRequest).tools?.some((tool) => tool.name === 'exec_command'))
    return {
      type: 'custom_tool_call',
      call_id,
      name: 'exec',
      input: `text(await tools.${name}(${JSON.stringify(input)}))`,
    };
  return typeof input === 'string'
    ? { type: 'custom_tool_call', call_id, name, input }
    : { type: 'function_call', call_id, name, arguments: JSON.stringify(input) };
}

function createItem(action: ModelAction, request: ModelRequest): object {
  const runCommand = (cmd: string) => createCall(request, 'exec_command', { cmd });
  const readFile = (path = '') =>
    runCommand(`cat ${quoteForShell(path, process.platform === 'win32' ? 'powershell' : 'posix')}`);
  switch (action.type) {
    case 'respond':
      return { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: action.text }] };
    case 'activate-skill':
      return readFile(request.listing.find(({ name }) => name === action.skillName)?.path);
    case 'list-files':
      return runCommand('ls');
    case 'run-shell':
      return runCommand(action.command);
    case 'read-file':
      return readFile(action.path);
    case 'write-file': {
      const lines = action.content.split('\n').map((line) => `+${line}`);
      return createCall(
        request,
        'apply_patch',
        ['*** Begin Patch', `*** Add File: ${action.path}`, ...lines, '*** End Patch'].join('\n'),
      );
    }
    case 'call-tool':
      return { type: 'function_call', call_id: `call_${randomUUID()}`, name: action.toolName, ...action.input };
  }
}

/** The OpenAI Responses API. The `input` of a `call-tool` action holds the fields of the response item. */
export const codexProtocol: WireProtocol = {
  modelPath: /\/responses(\?|$)/,
  parseRequest,
  createEvents(actions, request, { input, output }) {
    const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
    return [
      ...actions.map((action) => ({ type: 'response.output_item.done', item: createItem(action, request) })),
      { type: 'response.completed', response: { id: `resp_${randomUUID()}`, usage } },
    ].map((event) => `data: ${JSON.stringify(event)}\n\n`);
  },
  getStableBody: (body) =>
    JSON.parse(JSON.stringify(body), (key, value) =>
      /^(client_metadata|internal_\w+)$/.test(key) ? undefined : value,
    ),
};
