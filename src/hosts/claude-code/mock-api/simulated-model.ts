import { simulateStructuredOutput } from '../../../simulator/structured-output.ts';
import { simulateTurn } from '../../../simulator/turn.ts';
import type { LoopbackServer } from '../../shared/loopback-server.ts';
import { extractListing } from '../listing.ts';
import type { MessagesRequest } from '../protocol.ts';
import { getPriorMessages, getPrompt, getResponses, getTexts } from '../protocol.ts';
import { type ResponseBlock, sendResponse } from './response-stream.ts';
import { startMockApiServer } from './server.ts';

/** Carries `SimulatedTurn.sampleId`. */
export const SAMPLE_HEADER = 'x-simulated-sample';

const INSTRUCTIONS_START = '<system-reminder>\nCodebase and user instructions';
/** The CLI joins the outputs of hooks with its own sections in one block. */
const HOOK_OUTPUT = /(?<= hook (?:success|additional context): ).*?(?=\n\n(?:# Environment|The following skills)|$)/gs;

function listContextTexts({ messages }: MessagesRequest): string[] {
  return messages
    .flatMap(({ content }) => getTexts(content))
    .flatMap((text) => (text.startsWith(INSTRUCTIONS_START) ? text : (text.match(HOOK_OUTPUT) ?? [])));
}

function createResponseBlock(request: MessagesRequest, seed: number, sampleId: string): ResponseBlock {
  const prompt = getPrompt(request);
  const jsonSchema = request.tools?.find(({ name }) => name === 'StructuredOutput')?.input_schema;
  if (jsonSchema) return { tool: 'StructuredOutput', input: simulateStructuredOutput(prompt, jsonSchema) };

  const action = simulateTurn({
    seed,
    sampleId,
    query: prompt,
    listing: extractListing(request),
    contextTexts: listContextTexts(request),
    priorPrompts: getPriorMessages(request).flatMap(({ role, content }) => (role === 'user' ? content : [])),
    isFirstTurn: getResponses(request).length === 0,
    hasActivatedSkill: request.messages.some(
      ({ content }) => Array.isArray(content) && content.some(({ name }) => name === 'Skill'),
    ),
  });
  switch (action.type) {
    case 'list-files':
      return { tool: 'Bash', input: { command: 'ls', description: 'List files' } };
    case 'activate-skill':
      return { tool: 'Skill', input: { skill: action.skillName } };
    case 'respond':
      return { text: action.text };
  }
}

/** Serves the simulated model over the Messages API. It reads only the request, and reports no token usage. */
export function startSimulatedModel(seed: number): Promise<LoopbackServer> {
  return startMockApiServer((request, response) => {
    const sampleId = String(response.req.headers[SAMPLE_HEADER]);
    sendResponse(response, request.model, [createResponseBlock(request, seed, sampleId)]);
  });
}
