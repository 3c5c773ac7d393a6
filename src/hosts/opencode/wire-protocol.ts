import {
  CHAT_COMPLETIONS_PATH,
  type ChatBlock,
  type ChatRequest,
  createChatEvents,
  getChatSystemText,
  splitChatConversation,
} from '../shared/chat-completions.ts';
import type { ModelAction, ModelRequest, WireProtocol } from '../shared/wire-protocol.ts';

const LISTING_START = 'Skills provide specialized instructions and workflows for specific tasks.\nUse the skill tool';
/** Only the location is escaped. */
const LISTING_ENTRY =
  /<skill>\n {4}<name>(.*?)<\/name>\n {4}<description>(.*?)<\/description>\n {4}<location>([^\n]*)<\/location>\n {2}<\/skill>/gs;
const ENTITIES: Record<string, string> = { '&lt;': '<', '&gt;': '>', '&amp;': '&', '&quot;': '"', '&#39;': "'" };
const DATE_LINE = /Today's date: \w{3} \w{3} \d\d \d{4}/;

export function parseRequest(body: ChatRequest): ModelRequest {
  const systemText = getChatSystemText(body);
  // An instruction file, which precedes the listing, can quote one.
  const listingIndex = systemText.lastIndexOf(LISTING_START);
  const [contextText, listingText] =
    listingIndex < 0 ? [systemText, ''] : [systemText.slice(0, listingIndex), systemText.slice(listingIndex)];
  const { prompt, priorMessages, responses, calledToolNames, toolResults } = splitChatConversation(body);
  return {
    ...{ model: body.model, effort: body.reasoning_effort, prompt, priorMessages, toolResults, body },
    turn: responses.length + 1,
    listing: [...listingText.matchAll(LISTING_ENTRY)].map(([line, name = '', text = '', location = '']) => ({
      ...{ name, text, line },
      path: location.replace(/&#?\w+;/g, (entity) => ENTITIES[entity] ?? entity),
    })),
    contextTexts: contextText.split(/^Instructions from: .*\n/m).slice(1),
    hasActivatedSkill: calledToolNames.includes('skill'),
  };
}

function createBlock(action: ModelAction): ChatBlock {
  switch (action.type) {
    case 'respond':
      return { text: action.text };
    case 'activate-skill':
      return { tool: 'skill', input: { name: action.skillName } };
    case 'list-files':
      return { tool: 'bash', input: { command: 'ls' } };
    case 'run-shell':
      return { tool: 'bash', input: { command: action.command } };
    case 'read-file':
      return { tool: 'read', input: { filePath: action.path } };
    case 'write-file':
      return { tool: 'write', input: { filePath: action.path, content: action.content } };
    case 'call-tool':
      return { tool: action.toolName, input: action.input };
  }
}

export const openCodeProtocol: WireProtocol = {
  modelPath: CHAT_COMPLETIONS_PATH,
  parseRequest: (body) => parseRequest(body as ChatRequest),
  createEvents: (actions, { model }, { input, output }) =>
    createChatEvents(model, actions.map(createBlock), { prompt_tokens: input, completion_tokens: output }),
  getStableBody: (body) => JSON.parse(JSON.stringify(body).replace(DATE_LINE, '')),
};
