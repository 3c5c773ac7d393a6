// These handlers insert the requirement into fixed text, so that every step of `forge` has valid input offline.
import { readSection, readSectionRows } from './prompt-sections.ts';

interface PromptRequirement {
  description: string;
  goals: string[];
  non_goals: string[];
  tools: { name: string; type: string }[];
}

const STATUS_DESCRIPTIONS: Record<string, string> = {
  completed: 'The request was carried out.',
  needs_confirmation: 'A change is proposed, and waits for the user.',
  needs_clarification: 'A detail is missing, and the reply asks for it.',
  partial: 'A part was carried out, and the reply names the rest.',
  failed: 'Nothing could be carried out.',
  out_of_scope: 'The request is not one for this skill.',
};

const MAX_EXAMPLE_REQUEST_LENGTH = 1000;

function readRequirement(prompt: string): PromptRequirement {
  return readSectionRows<PromptRequirement>(prompt, 'requirement')[0] as PromptRequirement;
}

function createRecord(keys: string[], getValue: (key: string) => unknown): Record<string, unknown> {
  return Object.fromEntries(keys.map((key) => [key, getValue(key)]));
}

function getToolNames(tools: PromptRequirement['tools']): string[] {
  return tools.map(({ name }) => name);
}

function createScenario(request = '', status = 'completed') {
  return { request, expected: STATUS_DESCRIPTIONS[status], status };
}

export function simulateSpecifier(prompt: string) {
  const toolNames = getToolNames(readRequirement(prompt).tools);
  const parameters = [{ name: 'request', type: 'string', description: 'What is wanted', required: true }];
  return {
    statuses: createRecord(readSectionRows(prompt, 'statuses'), (status) => STATUS_DESCRIPTIONS[status]),
    fields: [{ label: 'Summary', content: 'what was found or changed' }],
    tools: createRecord(toolNames, () => ({ boundary: 'Use it for that alone.', parameters })),
    failure_behaviour: ['If a step fails, say which one, and what was left undone.'],
  };
}

export function simulateSkillWriter(prompt: string) {
  const { description, goals } = readRequirement(prompt);
  const request = goals[0]?.slice(0, MAX_EXAMPLE_REQUEST_LENGTH);
  return {
    instructions: '1. Work out which goal is meant.\n2. Gather the facts.\n3. Answer from those facts alone.',
    description: description.replace(/[<>]/g, ''),
    examples: [{ request, reply: 'Summary: a simulated example\nStatus: completed' }],
  };
}

export function simulateCaseWriter(prompt: string) {
  const { goals, non_goals, tools } = readRequirement(prompt);
  const toolNames = getToolNames(tools);
  const readToolNames = getToolNames(tools.filter(({ type }) => type === 'read'));
  const writeToolNames = getToolNames(tools.filter(({ type }) => type === 'write'));
  const [failingToolName] = toolNames;
  return {
    golden: [{ ...createScenario(goals[0]), calls: [...readToolNames, ...writeToolNames].slice(0, 1) }],
    negative: [createScenario(non_goals[0], 'out_of_scope')],
    edge: [createScenario('Do the usual.', 'needs_clarification')],
    confirmation: createRecord(writeToolNames, (name) =>
      createScenario(`This may need ${name}.`, 'needs_confirmation'),
    ),
    tool_failure: failingToolName
      ? [{ ...createScenario(goals[0], 'failed'), failing_tool: failingToolName, error: 'Unavailable', calls: [] }]
      : [],
    mocks: createRecord(toolNames, () => 'A simulated result.'),
  };
}

/** Word matching cannot repair instructions, so they are returned unchanged. */
export function simulateRepair(prompt: string) {
  return { repaired_instructions: readSection(prompt, 'instructions') };
}
