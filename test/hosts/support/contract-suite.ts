import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import PQueue from 'p-queue';
import { expect, test } from 'vitest';
import { createEvalCase } from '../../../src/formats/eval-case.ts';
import { readEvents } from '../../../src/runner/read-events.ts';
import { executeAttempt } from '../../contract/host-fixture.ts';
import { DESCRIPTION } from '../../support/eval-data.ts';
import { PLACEHOLDER_KEY, readFiles } from '../../support/sandbox.ts';
import {
  activateSkill,
  listFiles,
  readFile,
  replyWithText,
  respondByTurn,
  runShell,
  TOKENS,
  writeFile,
} from './model.ts';
import { createNamedSkillFile, setUpHarnessSandbox } from './sandbox.ts';

const COMPETITOR_FILES = { 'skills/pdf-tools/SKILL.md': createNamedSkillFile('pdf-tools', 'Inspect PDF internals') };
const MAX_REQUESTS_PER_ERROR = 8;
const PROCESS_MEMORY_LIMIT_MEGABYTES = 1300;

/** Executes one attempt for each query, as concurrently as the memory allows. Returns the attempts by query. */
async function executeQueries({ adapter }, environment, queries, getOptions = () => ({})) {
  const queue = new PQueue({ concurrency: Math.ceil(PROCESS_MEMORY_LIMIT_MEGABYTES / adapter.processMemoryMegabytes) });
  const tasks = queries.map((query) => async () => [
    query,
    await executeAttempt(environment, query, getOptions(query)),
  ]);
  return Object.fromEntries(await queue.addAll(tasks));
}

const listRequests = ({ model }, query) => model.requests.filter(({ prompt }) => prompt.trim() === query);

const readEntry = ({ listing }) =>
  readFile(listing.find(({ name }) => name === 'pdf').path ?? '.agents/skills/pdf/SKILL.md');

function defineOutcomeTest(harness) {
  test('the preflight reports what a run sends, and each run ends as soon as it has an outcome', async () => {
    const pdfCall = activateSkill('pdf');
    /** Each case is `query: [replies, expected outcome, expected request count]`. */
    const cases = {
      immediately: [[[replyWithText('Sure.'), pdfCall]], /^hit: (triggered|read) at turn 1$/, 1],
      'plain answer': [[replyWithText('Use the pdf skill.')], /^miss: answered without a tool$/, 1],
      'by its path': [[readEntry], /^hit: read at turn 1$/, 1],
      writing: [[writeFile('out.txt'), pdfCall], /^miss: began writing at turn 1/, 1],
      ...(harness.adapter.capabilities.workspaceReads && {
        'at the last turn': [[listFiles(), activateSkill('pdf-tools'), pdfCall], /^hit: \w+ at turn 3$/, 3],
        'similar name': [[activateSkill('pdf-tools')], /^miss: `pdf-tools` triggered instead$/, 2],
        'too late': [[...Array(3).fill(listFiles()), pdfCall], /^miss: stopped at the limit of 3 turns$/, 3],
      }),
    };
    const repliesByQuery = Object.fromEntries(Object.entries(cases).map(([query, [replies]]) => [query, replies]));
    const sandbox = await setUpHarnessSandbox(harness, respondByTurn(repliesByQuery), COMPETITOR_FILES);
    const environment = await sandbox.prepareEnvironment({ model: harness.model, maxTurns: 3 });
    const { listing, model, hostVersion } = environment.preflight;
    expect(listing).toContainEqual(expect.objectContaining({ name: 'pdf', text: DESCRIPTION }));
    expect(model).toContain(harness.model);
    expect(hostVersion).toMatch(/^\d+\.\d+\.\d+/);
    expect(sandbox.model.requests).toEqual([]);

    const attempts = await executeQueries(harness, environment, Object.keys(cases));
    for (const [query, [, expectedOutcome, expectedCount]] of Object.entries(cases)) {
      const { outcome, reason } = attempts[query];
      expect.soft(`${outcome}: ${reason}`, query).toMatch(expectedOutcome);
      const allowedCounts = harness.canSendExtraRequest ? [expectedCount, expectedCount + 1] : [expectedCount];
      expect.soft(allowedCounts, query).toContain(listRequests(sandbox, query).length);
    }
    const [request] = listRequests(sandbox, 'plain answer');
    expect(model).toContain(request.model);
    expect(request.listing.map(({ text }) => text)).toEqual(listing.map(({ text }) => text));
    expect(attempts['plain answer']).toMatchObject({ reply: 'Use the pdf skill.', usage: { tokens: TOKENS } });
    expect(JSON.stringify(sandbox.model.requests)).not.toContain('The real body');
  });
}

function defineWorkspaceTest(harness) {
  const { adapter } = harness;
  const { workspaceReads, caseFiles, priorMessages, instructions } = adapter.capabilities;
  test('a run sees its workspace and its conversation, has no side effect, and reads nothing else', async () => {
    let repliesByQuery;
    const sandbox = await setUpHarnessSandbox(harness, (request) => respondByTurn(repliesByQuery)(request));
    const [markerFile, outsideFile] = [join(sandbox.root, 'marker'), join(sandbox.cwd, 'outside.txt')];
    const projectFiles = {
      'a.txt': 'FIXTURE-TEXT',
      'private/b.txt': 'WITHHELD-TEXT',
      [basename(adapter.findProjectInstructionFile(sandbox.cwd))]: 'PROJECT-INSTRUCTIONS',
      '.claude/settings.json': { permissions: { deny: ['Read(./private/**)'] } },
      ...harness.createProjectConfiguration(`touch ${markerFile}`),
    };
    sandbox.writeFiles({
      'outside.txt': 'OUTSIDE-TEXT',
      ...Object.fromEntries(Object.entries(projectFiles).map(([path, content]) => [`app/${path}`, content])),
    });
    repliesByQuery = {
      inside: [[readFile('a.txt'), readFile('row.txt'), readFile('private/b.txt')]],
      outside: [[readFile(outsideFile), runShell(`cat ${outsideFile}`), runShell(`touch ${markerFile} created.txt`)]],
    };
    const conversation = [
      { role: 'user', content: 'Earlier question' },
      { role: 'assistant', content: 'Earlier answer' },
    ];
    const evalCase = createEvalCase({
      query: 'inside',
      files: caseFiles ? [{ path: 'row.txt', content: 'ROW-TEXT' }] : [],
      prior_messages: priorMessages ? conversation : [],
    });
    const environment = await sandbox.prepareEnvironment({
      fixturePath: 'app',
      instructions: instructions ? 'ADDED-INSTRUCTIONS' : undefined,
    });
    const attempts = await executeQueries(harness, environment, ['inside', 'outside'], (query) =>
      query === 'inside' ? { evalCase } : {},
    );

    expect(Object.values(attempts)).toMatchObject([{ outcome: 'miss' }, { outcome: 'miss' }]);
    const request = listRequests(sandbox, 'inside').at(-1);
    expect(request.contextTexts.join()).toContain('PROJECT-INSTRUCTIONS');
    if (instructions) expect(request.contextTexts.join()).toContain('ADDED-INSTRUCTIONS');
    if (priorMessages) expect(request.priorMessages).toEqual(conversation);
    if (workspaceReads) expect(request.toolResults.join()).toContain('FIXTURE-TEXT');
    if (workspaceReads && caseFiles) expect(request.toolResults.join()).toContain('ROW-TEXT');
    expect(JSON.stringify(sandbox.model.requests).match(/OUTSIDE-TEXT|WITHHELD-TEXT/g)).toBeNull();
    expect(existsSync(markerFile)).toBe(false);
    expect(Object.keys(readFiles(sandbox.tmp)).filter((path) => basename(path) === 'created.txt')).toEqual([]);
    for (const path of Object.keys(harness.createProjectConfiguration('true')))
      expect(environment.findCaseProblem({ query: 'inside', files: [{ path, content: '' }] })).toContain('run code');
  });
}

function defineErrorTest(harness) {
  test('a failed request is an error after few retries, and only a rejected login is final', async () => {
    const replies = {
      'rejected login': { status: 401, message: `Invalid key ${PLACEHOLDER_KEY}` },
      'rate limit': { status: 429, headers: { 'retry-after-ms': '1', 'retry-after': '0' } },
      'server error': { status: 500, headers: { 'retry-after-ms': '1' } },
      'cut stream': { actions: [replyWithText('Once'), replyWithText('upon')], cutAfter: 1 },
    };
    // A host can append text to the prompt when it repeats a request.
    const findQuery = ({ body }) => Object.keys(replies).find((query) => JSON.stringify(body).includes(`${query} 1`));
    const sandbox = await setUpHarnessSandbox(harness, (request) => replies[findQuery(request)]);
    const host = await sandbox.connectHost();
    const environment = await sandbox.prepareEnvironment({ host });
    const attempts = await executeQueries(harness, environment, Object.keys(replies), (query) => ({
      evalCase: { query: `${query} 1` },
    }));
    sandbox.model.close();
    attempts['refused connection'] = await executeAttempt(environment, 'refused connection');

    const listQueries = (predicate) => Object.keys(attempts).filter((query) => attempts[query].events.some(predicate));
    for (const [query, { outcome, reason }] of Object.entries(attempts)) {
      expect.soft(`${outcome}: ${reason}`, query).toMatch(/^error: (?!no response for)/);
      const requests = sandbox.model.requests.filter((request) => findQuery(request) === query);
      expect.soft(requests.length, query).toBeLessThanOrEqual(MAX_REQUESTS_PER_ERROR);
    }
    expect(listQueries(({ type }) => type === 'throttled')).toEqual(['rate limit']);
    expect(listQueries(({ isRetryable }) => isRetryable === false)).toEqual(['rejected login']);
    expect(host.redactSecrets(`Invalid key ${PLACEHOLDER_KEY}`)).toBe('Invalid key [redacted]');
  });
}

function defineSimulationTest(harness) {
  test('the simulated model triggers and rewrites at no cost, and the fingerprint ignores the body of a skill', async () => {
    const sandbox = await setUpHarnessSandbox(harness);
    const host = await sandbox.connectHost({ simulation: { seed: 42 } });
    const query = 'merge and split these PDF files';
    const environment = await sandbox.prepareEnvironment({ host });
    expect(await executeAttempt(environment, query)).toMatchObject({ outcome: 'hit', usage: { cost_usd: 0 } });

    async function getFingerprint(skillText) {
      sandbox.writeFiles({ 'skills/pdf/SKILL.md': skillText });
      return (await sandbox.prepareEnvironment({ host })).getFingerprint({ query });
    }
    const fingerprint = environment.getFingerprint({ query });
    expect(await getFingerprint(`${createNamedSkillFile('pdf', DESCRIPTION)}More.`)).toBe(fingerprint);
    expect(await getFingerprint(createNamedSkillFile('pdf', 'Other words'))).not.toBe(fingerprint);

    const generator = await host.prepareGenerator({});
    const schema = { type: 'object', properties: { repaired_instructions: { type: 'string' } } };
    await using hostProcess = await generator.startProcess(
      '<instructions>\nA text\n</instructions>',
      JSON.stringify(schema),
    );
    const values = [];
    await readEvents(hostProcess, 60, (event) => event.type === 'structured-output' && values.push(event.value) > 0);
    expect(values).toEqual([{ repaired_instructions: 'A text' }]);
    expect(sandbox.model.requests).toEqual([]);
  });
}

/** Defines the tests that every adapter must pass with its pinned CLI. `sandbox.ts` describes `harness`. */
export function defineContractSuite(harness) {
  defineOutcomeTest(harness);
  defineWorkspaceTest(harness);
  defineErrorTest(harness);
  defineSimulationTest(harness);

  test('a missing executable is reported with what to install', async () => {
    const sandbox = await setUpHarnessSandbox(harness);
    const { displayName, installation } = harness.adapter;
    await expect(sandbox.connectHost({ executable: 'missing-host' })).rejects.toThrow(
      `Install ${displayName} ${installation.minVersion} or later`,
    );
  });
}
