import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readEvents } from '../../src/runner/read-events.ts';
import { createSkillFile, DESCRIPTION } from '../support/eval-data.ts';
import {
  callBash,
  callSkill,
  callTool,
  getListedText,
  getSchemaKey,
  getWorkspaceDirectory,
  listFiles,
  replyWithStructuredOutput,
  replyWithText,
  respondByTurn,
} from '../support/model.ts';
import { PLACEHOLDER_KEY, readFiles } from '../support/sandbox.ts';
import { executeAttempt, executeAttempts, getFirstError, setUpHostSandbox } from './host-fixture.ts';

const ENTRY_PATH = '.claude/commands/pdf.md';
const WRITE_CALL = callTool('Write', { file_path: 'out.txt', content: 'text' });
const LONG_REPLY = replyWithText('word '.repeat(440));
const RETRY_IMMEDIATELY = { 'retry-after-ms': '1' };

const callRead = (path) => (context) => callTool('Read', { file_path: join(getWorkspaceDirectory(context), path) });
const mapValues = (record, transform) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, transform(value, key)]));

function defineEnvironmentTests(adapter) {
  test('the preflight reports what a run sends, and makes no model request', async () => {
    const sandbox = await setUpHostSandbox(adapter, undefined, {
      'skills/docx/SKILL.md': createSkillFile('Write <Word> files', 'when_to_use: For letters\n'),
      'skills/hidden/SKILL.md': createSkillFile('Hidden', 'disable-model-invocation: true\n'),
      'skills/latex/SKILL.md': createSkillFile('Typeset', 'paths: "*.tex"\n'),
      'skills/long/SKILL.md': createSkillFile('x'.repeat(2000)),
    });
    const environment = await sandbox.prepareEnvironment({ model: 'sonnet', effort: 'low' });
    const { listing, model, effort, estimatedRunCostUsd, hostVersion } = environment.preflight;
    const textsByName = Object.fromEntries(listing.map(({ name, text }) => [name, text]));
    expect(['pdf', 'docx', 'hidden', 'latex', 'long'].map((name) => textsByName[name])).toEqual([
      ...[DESCRIPTION, 'Write &lt;Word&gt; files - For letters'],
      ...[undefined, undefined, `${'x'.repeat(1535)}…`],
    ]);
    expect({ model, effort }).toEqual({ model: expect.stringMatching(/^claude-sonnet-/), effort: 'low' });
    expect(estimatedRunCostUsd).toBeGreaterThan(0);
    expect(hostVersion).toMatch(/^\d+\.\d+\.\d+/);
    expect(sandbox.model.requests).toEqual([]);

    await executeAttempt(environment, 'merge these');
    expect(sandbox.model.requests).toMatchObject([
      { query: 'merge these', request: { model, output_config: { effort } } },
    ]);
    expect(getListedText(sandbox.model.requests[0], 'pdf')).toBe(DESCRIPTION);
    expect(environment.findCaseProblem({ query: 'merge these' })).toBeUndefined();
    expect(environment.findCaseProblem({ query: '/pdf merge' })).toContain('/pdf runs a command');
    expect(environment.findCaseProblem({ query: `read @${sandbox.home}` })).toContain('outside the workspace');
  });

  test('the fingerprint changes with every input of a run, and not with the body of a skill', async () => {
    const originalFiles = {
      'app/a.txt': 'one',
      'skills/pdf/SKILL.md': createSkillFile(DESCRIPTION),
      'skills/docx/SKILL.md': createSkillFile('Write Word files'),
    };
    const sandbox = await setUpHostSandbox(adapter);
    const sharedHost = await sandbox.connectHost();
    async function getFingerprint({ files, ...options } = {}) {
      const host = options.connection ? undefined : sharedHost;
      sandbox.writeFiles({ ...originalFiles, ...files });
      const environment = await sandbox.prepareEnvironment({ fixturePath: 'app', host, ...options });
      return environment.getFingerprint({ query: 'merge these' });
    }
    const variants = {
      description: { files: { 'skills/pdf/SKILL.md': createSkillFile('Other words') } },
      competitor: { files: { 'skills/docx/SKILL.md': createSkillFile('Write letters') } },
      fixture: { files: { 'app/a.txt': 'two' } },
      model: { model: 'sonnet' },
      effort: { effort: 'low' },
      maxTurns: { maxTurns: 2 },
      negativeMaxTurns: { negativeMaxTurns: 2 },
      fullRun: { fullRun: true },
      simulation: { connection: { simulation: { seed: 1 } } },
      endpoint: { connection: { env: { ANTHROPIC_BASE_URL: `${sandbox.model.url}/gateway` } } },
      body: { files: { 'skills/docx/SKILL.md': `${createSkillFile('Write Word files')}More.` }, connection: {} },
    };
    const originalFingerprint = await getFingerprint();
    const unchangedVariants = [];
    for (const [name, options] of Object.entries(variants))
      if ((await getFingerprint(options)) === originalFingerprint) unchangedVariants.push(name);
    expect(unchangedVariants).toEqual(['body']);
  });

  test('the simulated model is reproducible, varies between repeats and costs nothing', async () => {
    const sandbox = await setUpHostSandbox(adapter);
    const environment = await sandbox.prepareEnvironment({ connection: { simulation: { seed: 42 } } });
    const attempts = await Promise.all(
      [0, 1, 2, 3, 4, 5, 0].map((repeatIndex) =>
        executeAttempt(environment, 'merge and split these PDF files', { repeatIndex }),
      ),
    );
    const toolNames = attempts.map(({ trail }) => trail.map(({ tool }) => tool).join());
    expect(new Set(toolNames)).toEqual(new Set(['Skill', 'Bash,Skill']));
    expect(toolNames.at(-1)).toBe(toolNames[0]);
    for (const attempt of attempts) expect(attempt).toMatchObject({ outcome: 'hit', usage: { cost_usd: 0 } });
    expect(sandbox.model.requests).toEqual([]);
  });
}

function defineOutcomeTests(adapter) {
  /** Runs `{ query: [replies, expected outcome, expected request count] }` in one environment. */
  async function expectOutcomes(cases, options = {}, files = {}) {
    const sandbox = await setUpHostSandbox(adapter, respondByTurn(mapValues(cases, ([replies]) => replies)), {
      'skills/pdf-tools/SKILL.md': createSkillFile('Inspect PDF internals'),
      ...files,
    });
    const attempts = await executeAttempts(await sandbox.prepareEnvironment(options), Object.keys(cases));
    const countRequests = (query) => sandbox.model.requests.filter((context) => context.query === query).length;
    expect(
      mapValues(attempts, ({ outcome, reason }, query) => [`${outcome}: ${reason}`, countRequests(query)]),
    ).toEqual(mapValues(cases, ([, ...expected]) => expected));
    return { sandbox, attempts };
  }

  test('a call or a Read of the skill is a hit at any turn, and no request follows it', async () => {
    const pdfCall = callSkill('pdf');
    const { attempts } = await expectOutcomes({
      immediately: [[pdfCall], 'hit: triggered at turn 1', 1],
      'with a slash': [[callSkill('/pdf')], 'hit: triggered at turn 1', 1],
      'after thinking': [
        [[{ thinking: 'hm '.repeat(600) }, replyWithText('Sure.'), pdfCall]],
        'hit: triggered at turn 1',
        1,
      ],
      'after ls': [[listFiles(), pdfCall], 'hit: triggered at turn 2', 2],
      'after another skill': [[callSkill('pdf-tools'), pdfCall], 'hit: triggered at turn 2', 2],
      'after a denied call': [[callBash('touch x'), pdfCall], 'hit: triggered at turn 2', 2],
      'as the second call': [[[listFiles(), pdfCall]], 'hit: triggered at turn 1', 1],
      'before a write': [[[pdfCall, WRITE_CALL]], 'hit: triggered at turn 1', 1],
      'at the last turn': [[listFiles(), listFiles(), listFiles(), pdfCall], 'hit: triggered at turn 4', 4],
      'by Read': [[callRead(ENTRY_PATH)], 'hit: read at turn 1', 1],
    });
    const attempt = attempts['after another skill'];
    expect(attempt).toMatchObject({
      skill: 'pdf',
      other_skills: ['pdf-tools'],
      trail: [
        { turn: 1, tool: 'Skill', detail: 'pdf-tools' },
        { turn: 2, tool: 'Skill', detail: 'pdf' },
      ],
      usage: { tokens: { input: 2000 } },
    });
    expect(attempt.usage.cost_usd).toBeGreaterThan(0);
  });

  test('a miss has its reason, and a name that only resembles the skill is not a hit', async () => {
    await expectOutcomes({
      'plain answer': [[replyWithText('Use the pdf skill.')], 'miss: answered without a tool', 1],
      'open report.pdf': [[callRead('report.pdf')], 'miss: looked for files that are not there', 2],
      'similar name': [[callSkill('pdf-tools')], 'miss: `pdf-tools` triggered instead', 2],
      'named in arguments': [
        [callTool('Skill', { skill: 'simplify', args: 'pdf' })],
        'miss: `simplify` triggered instead',
        2,
      ],
      browsing: [
        [callBash('find . -name "*.md"'), callRead(ENTRY_PATH)],
        'miss: used tools, then answered at turn 3',
        3,
      ],
      writing: [[listFiles(), [WRITE_CALL, callSkill('pdf')]], 'miss: began writing at turn 2, which ends a run', 2],
      'long answer': [
        [[LONG_REPLY, callSkill('pdf')]],
        'miss: answered without a tool; stopped at the limit of 2,000 characters in one message',
        1,
      ],
      'too late': [[...Array(4).fill(listFiles()), callSkill('pdf')], 'miss: stopped at the limit of 4 turns', 4],
    });
  });

  test('implied negatives are decided at the end of the message, and no request follows it', async () => {
    const calls = [callSkill('pdf'), callSkill('pdf-tools')];
    const sandbox = await setUpHostSandbox(adapter, respondByTurn({ together: [calls], later: calls }), {
      'skills/pdf-tools/SKILL.md': createSkillFile('Inspect PDF internals'),
    });
    const labels = [
      { skill: 'pdf', should_trigger: true },
      { skill: 'pdf-tools', should_trigger: false, expected_other_skills: ['pdf'] },
    ];
    const environment = await sandbox.prepareEnvironment({ skillPath: 'skills' });
    const { together, later } = await executeAttempts(environment, ['together', 'later'], { labels });
    expect([together.triggered_skills, later.triggered_skills, later.skill]).toEqual([
      ['pdf', 'pdf-tools'],
      undefined,
      'pdf',
    ]);
    expect(sandbox.model.requests).toHaveLength(2);
    expect(later.usage.tokens.input).toBe(1000);
  });

  test('a full run detects a call that follows a long answer or a write', async () => {
    await expectOutcomes(
      {
        'long answer': [[[LONG_REPLY, callSkill('pdf')]], 'hit: triggered at turn 1', 1],
        writing: [[WRITE_CALL, callSkill('pdf')], 'hit: triggered at turn 2', 2],
      },
      { fullRun: true },
    );
  });

  test("a call of a plugin's skill by its alias is a hit, and the skill is not executed", async () => {
    const { sandbox } = await expectOutcomes(
      {
        'listed name': [[callSkill('office:pdf')], 'hit: triggered at turn 1', 1],
        alias: [[callSkill('pdf')], 'hit: triggered at turn 1', 1],
        'alias, slowly': [[{ blocks: [callSkill('pdf')], delayMs: 300 }], 'hit: triggered at turn 1', 1],
        'alias, after that of a sibling': [[callSkill('docx'), callSkill('pdf')], 'hit: triggered at turn 2', 2],
        'another plugin': [[callSkill('other:pdf')], 'miss: `other:pdf` triggered instead', 2],
      },
      { skillPath: 'office/skills/pdf' },
      {
        'office/.claude-plugin/plugin.json': { name: 'office' },
        'office/skills/pdf/SKILL.md': createSkillFile(DESCRIPTION, 'name: pdf\n'),
        'office/skills/docx/SKILL.md': createSkillFile('Write Word files', 'name: docx\n'),
      },
    );
    expect(JSON.stringify(sandbox.model.requests)).not.toContain('The real body');
    expect(readFiles(sandbox.home)['.claude.json'] ?? '').not.toContain('skillUsage');
  });

  test('a skill with paths is a hit once a matching file has been read', async () => {
    await expectOutcomes(
      { 'after a match': [[callRead('a.tex'), callSkill('pdf')], 'hit: triggered at turn 2', 2] },
      { fixturePath: 'app' },
      { 'skills/pdf/SKILL.md': createSkillFile(DESCRIPTION, 'paths: "*.tex"\n'), 'app/a.tex': 'text' },
    );
  });
}

function defineErrorTests(adapter) {
  // The cases mostly wait for a backoff or a timeout, so they run concurrently in one test.
  test('a failed or stalled response is retryable, a rejected login is not, and a 429 or 529 is throttling', async () => {
    const blocks = [replyWithText('Once'), replyWithText('upon')];
    /** Each case is `query: [script, expected reason, timeout]`. */
    const cases = {
      'rate limit': [() => ({ status: 429, type: 'rate_limit_error', headers: RETRY_IMMEDIATELY }), /429/],
      overload: [() => ({ status: 529, type: 'overloaded_error', headers: RETRY_IMMEDIATELY }), /529/],
      'invalid request': [() => ({ status: 400, type: 'invalid_request_error' }), /400/],
      'empty response': [() => ({ blocks: [] }), /./],
      'connection reset': [() => ({ blocks, failAfter: 6 }), /ended prematurely/],
      'model change': [
        ({ turn }) => (turn === 1 ? listFiles() : { blocks, model: 'claude-haiku-4-5' }),
        /the model changed to claude-haiku-4-5/,
      ],
      'stall before the response': [() => ({ hang: true }), /no response for 1 s/, 1],
      'stall during the response': [() => ({ blocks, failAfter: 3, fault: 'stall' }), /no response for 1 s/, 1],
      'rejected login': [() => ({ status: 401, type: 'authentication_error' }), /401/],
    };
    // When Claude Code repeats a failed request, it can append a line break or a further message to the prompt.
    const sandbox = await setUpHostSandbox(adapter, (context) =>
      cases[(context.priorMessages[0]?.content ?? context.query).trim()][0](context),
    );
    const environment = await sandbox.prepareEnvironment();
    const attempts = await Promise.all(
      Object.entries(cases).map(([query, [, , timeout]]) => executeAttempt(environment, query, { timeout })),
    );
    expect(attempts).toMatchObject(
      Object.values(cases).map(([, reason]) => ({ outcome: 'error', reason: expect.stringMatching(reason) })),
    );
    const listQueries = (predicate) => Object.keys(cases).filter((_, index) => attempts[index].events.some(predicate));
    expect(listQueries(({ type }) => type === 'throttled')).toEqual(['rate limit', 'overload']);
    expect(listQueries(({ isRetryable }) => isRetryable === false)).toEqual(['rejected login']);
    expect(getFirstError(attempts.at(-1))).toMatchObject({ isRetryable: false });
  });
}

function defineConnectionTests(adapter) {
  test('the generator returns structured output and its usage', async () => {
    const sandbox = await setUpHostSandbox(adapter, () => replyWithStructuredOutput({ answer: 42 }));
    const generator = await (await sandbox.connectHost()).prepareGenerator({ model: 'haiku' });
    const schema = { type: 'object', properties: { answer: { type: 'number' } }, required: ['answer'] };
    await using hostProcess = await generator.startProcess('Choose a number.', JSON.stringify(schema));
    const values = [];
    const usage = await readEvents(hostProcess, 60, (event) => {
      if (event.type === 'structured-output') values.push(event.value);
      return values.length > 0;
    });
    expect(values).toEqual([{ answer: 42 }]);
    expect(usage.cost_usd).toBeGreaterThan(0);
    expect(generator.model).toMatch(/^claude-haiku-/);
    expect(generator.getFingerprint('rewriter')).not.toBe(generator.getFingerprint('reviewer'));
    expect(sandbox.model.requests).toMatchObject([{ query: 'Choose a number.', request: { model: generator.model } }]);
    expect(getSchemaKey(sandbox.model.requests[0])).toBe('answer');
  });

  test('the credentials of the connection are redacted', async () => {
    const host = await (await setUpHostSandbox(adapter)).connectHost();
    expect(host.redactSecrets(`Invalid key ${PLACEHOLDER_KEY}`)).toBe('Invalid key [redacted]');
  });
}

/** Defines the tests that every host adapter must pass. `FakeHost` passes them too, so that it cannot diverge. */
export function defineHostSuite(adapter) {
  describe('environment', () => defineEnvironmentTests(adapter));
  describe('outcomes', () => defineOutcomeTests(adapter));
  describe('errors', () => defineErrorTests(adapter));
  describe('connection', () => defineConnectionTests(adapter));
}
