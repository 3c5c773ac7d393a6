import { resolve } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { EventTranslator } from '../../../../src/hosts/claude-code/event-translator.ts';
import { resolveStoppingRules } from '../../../../src/runner/stopping-rules.ts';
import { TriggerDetector } from '../../../../src/runner/trigger-detector.ts';

const PROPERTY_OPTIONS = { seed: 1, numRuns: 1000 };
const ENTRY = resolve('/project/.claude/commands/pdf.md');

const { constantFrom, record } = fc;
const createTypedRecord = (type, fields) => record({ type: constantFrom(type), ...fields });
const text = fc.oneof(fc.string(), constantFrom('pdf', '/pdf', 'pdf-tools', 'a.pdf', ENTRY, 'x'.repeat(600)));
// A model can put any JSON in a call, and a gateway passes it on unchecked.
const anyValue = fc.oneof(text, fc.jsonValue({ maxDepth: 2 }), constantFrom(['pdf'], { toString: 1 }, 'a\0b'));
const input = fc.oneof(fc.dictionary(constantFrom('skill', 'file_path', 'command'), anyValue), anyValue);
const block = fc.oneof(
  createTypedRecord('text', { text }),
  createTypedRecord('thinking'),
  createTypedRecord('tool_use', { name: constantFrom('Skill', 'Read', 'Bash', 'Write'), input }),
  createTypedRecord('tool_result', {
    content: fc.oneof(text, fc.array(createTypedRecord('text', { text })), constantFrom(undefined)),
  }),
);
const message = { id: constantFrom('a', 'b', 'c'), model: constantFrom('opus') };
const regularEvent = fc.oneof(
  createTypedRecord('stream_event', {
    event: fc.oneof(
      createTypedRecord('message_start', { message: record(message) }),
      createTypedRecord('content_block_start', { content_block: block }),
      createTypedRecord('content_block_delta', { delta: record({ text }) }),
      createTypedRecord('message_delta', {
        delta: record({ stop_reason: constantFrom('end_turn', 'tool_use', null) }),
      }),
      createTypedRecord('message_stop'),
    ),
  }),
  createTypedRecord('assistant', { message: record({ ...message, content: fc.array(block, { maxLength: 2 }) }) }),
  createTypedRecord('user', { message: record({ content: fc.oneof(text, fc.array(block, { maxLength: 2 })) }) }),
  createTypedRecord('system', { subtype: constantFrom('init', 'api_retry') }),
  createTypedRecord('result', { subtype: constantFrom('success', 'error_max_turns') }),
  createTypedRecord('of_a_later_release'),
);
const events = fc.array(regularEvent, { maxLength: 12 });
const failure = fc.oneof(
  createTypedRecord('assistant', {
    message: record({ ...message, content: fc.array(block) }),
    error: constantFrom('server_error'),
  }),
  createTypedRecord('assistant', {
    message: record({ ...message, model: constantFrom('<synthetic>'), content: fc.array(block) }),
  }),
  createTypedRecord('system', { subtype: constantFrom('model_fallback'), fallback_model: constantFrom('haiku') }),
  createTypedRecord('system', {
    subtype: constantFrom('api_retry'),
    attempt: constantFrom(4, 10),
    error_status: constantFrom(429, 529, null),
  }),
  createTypedRecord('result', { subtype: constantFrom('success'), is_error: constantFrom(true) }),
  createTypedRecord('result', { subtype: constantFrom('error_during_execution', 'of_a_later_release') }),
);

function detectOutcome(claudeEvents, fullRun) {
  const translator = new EventTranslator({
    workspaceDirectory: resolve('/project'),
    skillByName: new Map([['pdf', 'pdf']]),
    skillByFile: new Map([[ENTRY, 'pdf']]),
  });
  const detector = new TriggerDetector({
    query: 'merge a.pdf',
    targetSkillNames: new Set(['pdf']),
    labels: [{ skill: 'pdf', should_trigger: true }],
    rules: resolveStoppingRules({ fullRun }),
  });
  for (const event of claudeEvents.flatMap((claudeEvent) => translator.translateEvent(claudeEvent)))
    detector.handleEvent(event);
  return detector.outcome;
}

test('no sequence of events throws, and a result always gives an outcome that later events do not change', async () => {
  const property = fc.property(events, events, fc.boolean(), (before, after, fullRun) => {
    const completeSequence = [...before, { type: 'result', subtype: 'success' }];
    expect(detectOutcome(completeSequence, fullRun)).toBeDefined();
    expect(detectOutcome([...completeSequence, ...after], fullRun)).toEqual(detectOutcome(completeSequence, fullRun));
  });
  await fc.assert(property, PROPERTY_OPTIONS);
});

test('a failure before the decision is an error, whatever follows', async () => {
  const property = fc.property(events, failure, events, fc.boolean(), (before, failureEvent, after, fullRun) => {
    fc.pre(!detectOutcome(before, fullRun));
    expect(detectOutcome([...before, failureEvent, ...after], fullRun).outcome).toBe('error');
  });
  await fc.assert(property, PROPERTY_OPTIONS);
});

test('a hit requires a complete tool call with the skill name or its entry path as a string', async () => {
  const referencesSkill = ({ name, input }) =>
    (name === 'Skill' && ['pdf', '/pdf'].includes(input?.skill)) || (name === 'Read' && input?.file_path === ENTRY);
  const property = fc.property(events, (sequence) => {
    const hasSkillCall = sequence.some(
      ({ type, message }) => type === 'assistant' && message.content.some(referencesSkill),
    );
    return hasSkillCall || detectOutcome(sequence, true)?.outcome !== 'hit';
  });
  await fc.assert(property, { ...PROPERTY_OPTIONS, numRuns: 5000 });
});
