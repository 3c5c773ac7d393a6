import {
  CHAT_COMPLETIONS_PATH,
  type ChatBlock,
  type ChatRequest,
  createChatEvents,
  getChatSystemText,
  getChatText,
  splitChatConversation,
} from '../shared/chat-completions.ts';
import type { ModelAction, ModelRequest, WireProtocol } from '../shared/wire-protocol.ts';
import { parseListing } from './listing.ts';

const TIMESTAMP_PREFIX = /^<current_datetime>.*?<\/current_datetime>\n\n/;
const INSTRUCTIONS = /(?<=<custom_instruction>).*?(?=<\/custom_instruction>)/gs;

function parseRequest(body: unknown): ModelRequest {
  const request = body as ChatRequest;
  // The body of a loaded skill follows the tool result as a user message.
  const messages = request.messages.filter((message) => !getChatText(message).startsWith('<skill-context '));
  const { prompt, priorMessages, responses, calledToolNames, toolResults } = splitChatConversation({
    ...request,
    messages,
  });
  const systemText = getChatSystemText(request);
  return {
    ...{ body, priorMessages, toolResults },
    model: request.model,
    effort: request.reasoning_effort,
    prompt: prompt.replace(TIMESTAMP_PREFIX, ''),
    turn: responses.length + 1,
    listing: parseListing(systemText),
    contextTexts: systemText.match(INSTRUCTIONS) ?? [],
    hasActivatedSkill: calledToolNames.includes('skill'),
  };
}

function createBlock(action: ModelAction): ChatBlock {
  switch (action.type) {
    case 'respond':
      return { text: action.text };
    case 'activate-skill':
      return { tool: 'skill', input: { skill: action.skillName } };
    case 'list-files':
      return createBlock({ type: 'run-shell', command: 'ls' });
    case 'run-shell': {
      const tool = process.platform === 'win32' ? 'powershell' : 'bash';
      return { tool, input: { command: action.command, description: 'Run a command' } };
    }
    case 'read-file':
      return { tool: 'view', input: { path: action.path } };
    case 'write-file':
      return { tool: 'create', input: { path: action.path, file_text: action.content } };
    case 'call-tool':
      return { tool: action.toolName, input: action.input };
  }
}

export const copilotProtocol: WireProtocol = {
  modelPath: CHAT_COMPLETIONS_PATH,
  parseRequest,
  createEvents: (actions, { model }, { input, output }) =>
    createChatEvents(model, actions.map(createBlock), { prompt_tokens: input, completion_tokens: output }),
};
