// A failure here means that users lose cached runs, or that their baselines, splits or state files become invalid.
import { mkdtempDisposableSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { hashLabels } from '../../../src/eval-sets/labels.ts';
import { selectShard } from '../../../src/eval-sets/shards.ts';
import { splitQueries } from '../../../src/eval-sets/split.ts';
import { hashDraft } from '../../../src/features/harvest/draft-files.ts';
import { hashProposal, readProposalFile } from '../../../src/features/harvest/proposals.ts';
import { isGeneratedOutput, OUTPUT_MARK } from '../../../src/formats/output-mark.ts';
import { renderEntry } from '../../../src/hosts/claude-code/entry.ts';
import { createGeneratorFactory, SYSTEM_PROMPT } from '../../../src/hosts/claude-code/generator.ts';
import { authorizeToolCall } from '../../../src/hosts/claude-code/guard.ts';
import { MERGES_HEADING } from '../../../src/reporters/markdown/merge-proposals.ts';
import { MARKDOWN_MARK } from '../../../src/reporters/markdown/syntax.ts';
import { getRunKey, getSimulationSeed, RUN_PURPOSE } from '../../../src/runner/run-spec.ts';
import { parseSkill } from '../../../src/skills/read-skill.ts';
import { computeSha256 } from '../../../src/util/file-tree.ts';
import { hashJson } from '../../../src/util/hash.ts';
import { PINNED_CLAUDE, ROOT } from '../../support/sandbox.ts';
import { getFixturePath, HASHES, readFixtureText } from '../../support/v1-fixtures.ts';

// No process is started.
vi.mock('../../../src/hosts/claude-code/preflight.ts');
vi.mock('../../../src/hosts/claude-code/prompt-process.ts');

const createTestDirectory = () => mkdtempDisposableSync(join(tmpdir(), 'st-test-'));

function createContext(temporaryDirectory, endpointIdentity) {
  return {
    executable: PINNED_CLAUDE,
    temporaryDirectory,
    endpointIdentity,
    isSimulated: true,
    connection: { env: {}, settings: {} },
  };
}

test.each(HASHES.hash)('hashJson returns $expected', ({ input, expected }) => {
  expect(hashJson(input)).toBe(expected);
});

test.each(HASHES.labelsHash)('hashLabels returns $expected', ({ input, expected }) => {
  expect(hashLabels(input)).toBe(expected);
});

test.each(HASHES.shardAssignment.cases)(
  'shard $index of $count has the same rows',
  ({ expectedRowIndexes, ...shard }) => {
    const rows = HASHES.shardAssignment.input;
    expect(selectShard(rows, shard).map((row) => rows.indexOf(row))).toEqual(expectedRowIndexes);
  },
);

test.each(HASHES.split.flatMap(({ input, cases }) => cases.map((splitCase) => ({ input, ...splitCase }))))(
  'holdout $holdout with seed $seed holds out the same queries',
  ({ input, holdout, seed, expected }) => {
    const split = splitQueries(input, holdout, seed);
    const listQueries = (rows) => rows.map(({ query }) => query);
    expect({ train: listQueries(split.train), test: listQueries(split.test) }).toEqual(expected);
  },
);

test.each(HASHES.runKey.cases)(
  'the run $expected had other stopping rules, and is not reused',
  ({ input: [query, purpose, repeatIndex], expected }) => {
    const getKey = (should_trigger) =>
      getRunKey({ evalCase: { query }, labels: [{ skill: 'pdf', should_trigger }], purpose, repeatIndex });
    expect(new Set([expected, getKey(true), getKey(false)]).size).toBe(3);
  },
);

test.each(HASHES.sampleHeader.cases)(
  'the simulated model is seeded with $expected',
  ({ input: [purpose, repeatIndex], expected }) => {
    expect(getSimulationSeed({ purpose, repeatIndex })).toBe(expected);
  },
);

test.each(HASHES.structuredOutputCacheFile.cases)(
  'the structured output of $result is cached in $expected',
  async ({ input: [, endpointIdentity, , , , role], expected }) => {
    using directory = createTestDirectory();
    const generator = await createGeneratorFactory(createContext(directory.path, endpointIdentity))({});
    expect(generator.getFingerprint(role)).toBe(expected);
  },
);

test.each(HASHES.proposalKey.cases)('the proposal hash is $expected', ({ input: [skill, query], expected }) => {
  expect(hashProposal({ skill, query })).toBe(expected);
  expect(hashProposal({ skill, query: query.toUpperCase().replace(' ', '\n ') })).toBe(expected);
});

test('a draft has the same hash', () => {
  expect(hashDraft(getFixturePath('state/simulated-drafts/renew-staging-certificates'))).toBe(
    HASHES.draftHash.expected,
  );
});

// The case writer also writes the held-out cases, which release 0.1.0 did not have.
test.each(Object.entries(HASHES.promptTemplateSha256).filter(([name]) => name !== 'case-writer.eta'))(
  'the prompt template %s is unchanged',
  (name, expected) => {
    expect(computeSha256(readFileSync(join(ROOT, 'templates/prompts', name)))).toBe(expected);
  },
);

test('the fixed texts that the model receives are unchanged', () => {
  const { strings } = HASHES;
  const getDenialReason = (tool_name) =>
    authorizeToolCall({ hook_event_name: 'PreToolUse', tool_name }, { workspaceDirectory: ROOT }).hookSpecificOutput
      .permissionDecisionReason;
  expect(SYSTEM_PROMPT).toBe(strings.SYSTEM_PROMPT);
  expect({ skill: getDenialReason('Skill'), otherTool: getDenialReason('Write') }).toEqual(strings.denialReasons);
  const skill = parseSkill(readFixtureText('project/skills/pdf/SKILL.md'), 'pdf/SKILL.md');
  expect(renderEntry(skill).split('---\n').at(-1)).toBe(`${strings.INERT_BODY}\n`);
});

test('the stored run purposes are unchanged', () => {
  expect(Object.values(RUN_PURPOSE)).toEqual(expect.arrayContaining(HASHES.strings.purposes));
});

test("the markers that identify users' existing files are unchanged", () => {
  const { proposalsMark, proposalsHeader, resultMark, ...constants } = HASHES.strings.markers;
  expect({ OUTPUT_MARK, MARKDOWN_MARK, MERGES_HEADING }).toEqual(constants);
  expect(isGeneratedOutput(Buffer.from(resultMark))).toBe(true);
  expect(readProposalFile(getFixturePath('missing.jsonl'))).toBe(proposalsHeader);
  expect(readProposalFile(getFixturePath('state/proposals.jsonl'))).toBe(readFixtureText('state/proposals.jsonl'));
});
