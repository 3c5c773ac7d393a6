import { resolve } from 'node:path';
import { claudeCodeAdapter } from '../../../src/hosts/claude-code/index.ts';
import { extractListing } from '../../../src/hosts/claude-code/listing.ts';
import { createResponseEvents } from '../../../src/hosts/claude-code/mock-api/response-stream.ts';
import { getTexts } from '../../../src/hosts/claude-code/protocol.ts';
import {
  callBash,
  callSkill,
  callTool,
  describeRequest,
  getToolResults,
  getWorkspaceDirectory,
  listFiles,
  replyWithText,
} from '../../support/model.ts';

const BLOCK_FACTORIES = {
  respond: ({ text }) => replyWithText(text),
  'activate-skill': ({ skillName }) => callSkill(skillName),
  'list-files': listFiles,
  'run-shell': ({ command }) => callBash(command),
  'read-file': ({ path }, directory) => callTool('Read', { file_path: resolve(directory, path) }),
  'write-file': ({ path, content }, directory) => callTool('Write', { file_path: resolve(directory, path), content }),
};

const protocol = {
  modelPath: /\/v1\/messages(\?|$)/,
  parseRequest(body) {
    const { query, priorMessages, turn } = describeRequest(body);
    return {
      ...{ body, priorMessages, turn, model: body.model, prompt: query },
      listing: extractListing(body).map((entry) => ({ ...entry, path: `.claude/commands/${entry.name}.md` })),
      contextTexts: body.messages.flatMap(({ content }) => getTexts(content)),
      toolResults: getToolResults({ request: body }),
    };
  },
  createEvents(actions, { body, model }, { input, output }) {
    const directory = getWorkspaceDirectory({ request: body });
    const blocks = actions.map((action) => BLOCK_FACTORIES[action.type](action, directory));
    const events = createResponseEvents(model, blocks, { input_tokens: input, output_tokens: output });
    return [...events].map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
  },
};

export const harness = {
  adapter: claudeCodeAdapter,
  protocol,
  model: 'sonnet',
  configureUser: () => ({}),
  createProjectConfiguration: (command) => ({
    '.mcp.json': { mcpServers: { server: { command: 'sh', args: ['-c', command] } } },
    '.claude/settings.local.json': { hooks: { SessionStart: [{ hooks: [{ type: 'command', command }] }] } },
  }),
};
