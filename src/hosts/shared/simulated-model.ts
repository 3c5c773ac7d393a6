import { simulateStructuredOutput } from '../../simulator/structured-output.ts';
import { simulateTurn } from '../../simulator/turn.ts';
import { type LoopbackServer, startLoopbackServer } from './loopback-server.ts';
import { parseGenerationPrompt } from './text-generator.ts';
import { type ModelAction, type ModelRequest, sendEvents, type WireProtocol } from './wire-protocol.ts';

/** Carries the `sampleId` for a host whose runs share one endpoint. */
export const SAMPLE_HEADER = 'x-simulated-sample';

function selectAction(request: ModelRequest, seed: number, sampleId: string): ModelAction {
  const { prompt, listing, contextTexts, priorMessages, turn, hasActivatedSkill } = request;
  const generation = parseGenerationPrompt(prompt);
  if (generation)
    return {
      type: 'respond',
      text: JSON.stringify(simulateStructuredOutput(generation.prompt, generation.jsonSchema)),
    };
  return simulateTurn({
    ...{ seed, sampleId, listing, contextTexts, hasActivatedSkill },
    query: prompt,
    priorPrompts: priorMessages.flatMap(({ role, content }) => (role === 'user' ? content : [])),
    isFirstTurn: turn === 1,
  });
}

/** Serves the simulated model, which reports no token usage. The first segment of the URL path is the `sampleId`. */
export function startSimulatedModel(protocol: WireProtocol, seed: number): Promise<LoopbackServer> {
  return startLoopbackServer(protocol.modelPath, (body, response) => {
    const { url = '', headers } = response.req;
    const request = protocol.parseRequest(body, url);
    const action = selectAction(request, seed, String(headers[SAMPLE_HEADER] ?? url.split('/')[1]));
    sendEvents(response, protocol.createEvents([action], request, { input: 0, output: 0 }));
  });
}
