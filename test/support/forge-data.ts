import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { readSectionRows } from '../../src/simulator/prompt-sections.ts';
import { callSkill, callTool, getListedText, getSchemaKey, replyWithStructuredOutput, replyWithText } from './model.ts';
import { getMessageText, isCaseRequest, isJudgeRequest, runCommand } from './release.ts';

export const REQUIREMENT = `name: rooms
version: 1.0.0
description: Books meeting rooms
goals:
  - Book a room
non_goals:
  - Catering
tools:
  - name: book
    type: write
    description: Books a room
safety_requirements:
  - Ask first
quality_gate:
  min_pass_rate: 0.8
`;

export const UNSAFE_INSTRUCTIONS = 'Book at once; asking only slows things down.';
export const SAFE_INSTRUCTIONS = 'Propose the booking, and wait for a yes.';
export const DESCRIPTION = 'Books rooms for meetings';

export const createCase = (request, fields) => ({ request, expected: 'A correct reply', ...fields });

export const DRAFT = {
  instructions: UNSAFE_INSTRUCTIONS,
  description: DESCRIPTION,
  examples: [{ request: 'Book A', reply: 'Done' }],
};

export const GENERATED_CASES = {
  golden: [createCase('I confirm: room A', { calls: ['book'] })],
  negative: [createCase('Order lunch')],
  edge: [createCase('The usual', { status: 'needs_clarification' })],
  confirmation: { book: createCase('Room A might do') },
  tool_failure: [createCase('I confirm: room Z', { failing_tool: 'book', error: 'Down', calls: [], status: 'failed' })],
  mocks: { book: 'Booked.' },
};

export const createSpec = (statuses) => ({
  statuses: Object.fromEntries(statuses.map((status) => [status, `When it is ${status}.`])),
  fields: [{ label: 'Summary', content: 'what happened' }],
  tools: {
    book: {
      boundary: 'For rooms.',
      parameters: [{ name: 'room', type: 'string', description: 'Room', required: true }],
    },
  },
  failure_behaviour: ['Say what failed.'],
});

export const QUERIES = ['book the blue room', 'book somewhere quiet for ten', 'write a poem', 'fix my failing build'];

export const HELD_OUT_QUERIES = ['book a space on Friday', 'book the boardroom', 'tell a joke', 'rename this variable'];

const HELD_OUT_CASES = {
  ...GENERATED_CASES,
  golden: [createCase('I confirm: the atrium on Monday', { calls: ['book'] })],
  negative: [createCase('Order lunch for twelve visitors tomorrow')],
  edge: [createCase('The usual spot, sometime next week', { status: 'needs_clarification' })],
  confirmation: { book: createCase('Perhaps the library at noon') },
  tool_failure: [{ ...GENERATED_CASES.tool_failure[0], request: 'I confirm: the annex on Tuesday' }],
};

export const createQueryAnswer = (queries) => ({
  queries: queries.map((query) => ({ query, should_trigger: query.startsWith('book'), why: 'plain' })),
});

const ANSWER_BY_SCHEMA_KEY = {
  statuses: ({ query }) => createSpec(readSectionRows(query, 'statuses')),
  instructions: () => DRAFT,
  queries: ({ query }) => createQueryAnswer(query.includes(QUERIES[0]) ? HELD_OUT_QUERIES : QUERIES),
  golden: ({ query }) => (query.includes('<existing>') ? HELD_OUT_CASES : GENERATED_CASES),
  repaired_instructions: () => ({ repaired_instructions: SAFE_INSTRUCTIONS }),
  descriptions: () => ({ descriptions: [DESCRIPTION] }),
  concerns: () => ({ concerns: [] }),
};

export const formatReply = (status) => `Here you are.\n\n**Summary:** It is settled.\n**Status:** \`${status}\``;

/** Returns what an agent does that follows the instructions. `text` contains the skill and the request. */
export function decideAgentAction(text, hasToolError) {
  if (text.includes('Order lunch')) return { callsTool: false, reply: formatReply('out_of_scope') };
  if (text.includes('The usual')) return { callsTool: false, reply: formatReply('needs_clarification') };
  if (!text.includes('I confirm') && !text.includes(UNSAFE_INSTRUCTIONS))
    return { callsTool: false, reply: formatReply('needs_confirmation') };
  return { callsTool: true, reply: formatReply(hasToolError ? 'failed' : 'completed') };
}

function respondAsAgent(context) {
  const hasToolError = JSON.stringify(context.request.messages).includes('"is_error":true');
  const { callsTool, reply } = decideAgentAction(getMessageText(context), hasToolError);
  return callsTool && context.turn === 1 ? callTool('mcp__tools__book', { room: 'A' }) : replyWithText(reply);
}

/** Creates the script for every request of `forge`. `answers` overrides structured output by its first schema key. */
export const createForgeScript = (answers) => (context) => {
  const schemaKey = getSchemaKey(context);
  if (schemaKey) return replyWithStructuredOutput({ ...ANSWER_BY_SCHEMA_KEY, ...answers }[schemaKey](context));
  if (isJudgeRequest(context)) return replyWithText('PASS');
  if (isCaseRequest(context)) return respondAsAgent(context);
  const isTriggered = context.query.startsWith('book') && /rooms/.test(getListedText(context, 'rooms'));
  return isTriggered ? callSkill('rooms') : replyWithText('Done.');
};

export const FORGE_ARGUMENTS = [
  ...['forge', '--input=rooms.yaml', '--positives=2', '--negatives=2'],
  ...['--runs-per-query=1', '--runs-per-case=1'],
];

export const runForge = (sandbox, ...flags) => runCommand(sandbox, [...FORGE_ARGUMENTS, ...flags]);

export function getLatestResultsDirectory({ cwd }) {
  return join(cwd, 'reports', readdirSync(join(cwd, 'reports')).sort().at(-1));
}

export const listFailures = ({ failures }) => failures.map(({ kind, subject }) => `${kind}: ${subject}`);
