import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { readEvents } from '../../src/runner/read-events.ts';
import { RUN_PURPOSE } from '../../src/runner/run-spec.ts';
import { TriggerDetector } from '../../src/runner/trigger-detector.ts';
import { copyFixture } from '../../src/session/fixture.ts';
import { resolveSkillSelection } from '../../src/session/skill-selection.ts';
import { createSkillFile, DESCRIPTION } from '../support/eval-data.ts';
import { setUpSandbox } from '../support/setup.ts';

/** Creates a sandbox with the skill `skills/pdf`, in which a test calls `adapter` without starting a command. */
export async function setUpHostSandbox(adapter, script, files = {}) {
  const sandbox = await setUpSandbox({ 'skills/pdf/SKILL.md': createSkillFile(DESCRIPTION), ...files }, script);
  return addHostMethods(adapter, sandbox);
}

/** Adds `connectHost` and `prepareEnvironment` to `sandbox`. `defaultContext` goes into every `HostContext`. */
export function addHostMethods(adapter, sandbox, defaultContext = {}) {
  const temporaryDirectory = sandbox.tmp;
  const { executable } = adapter.installation;

  /** `env` is merged into the environment of the sandbox, and the other options into the `HostContext`. */
  async function connectHost({ env, ...context } = {}) {
    const controller = new AbortController();
    const host = await sandbox.runInProcess(
      () =>
        adapter.connect({ executable, temporaryDirectory, signal: controller.signal, ...defaultContext, ...context }),
      { env },
    );
    onTestFinished(async () => {
      controller.abort();
      await host[Symbol.asyncDispose]();
    });
    return host;
  }

  /** Without a `host`, `connection` holds the options of `connectHost`. Other options go into the `EnvironmentSpec`. */
  async function prepareEnvironment({ skillPath = 'skills/pdf', fixturePath, host, connection, ...spec } = {}) {
    const { skills: targetSkills, competitors } = resolveSkillSelection({ skillPath: join(sandbox.cwd, skillPath) });
    const fixtureOptions = { adapter, temporaryDirectory, targetSkills, excludedPaths: [] };
    const fixture = fixturePath && (await copyFixture(join(sandbox.cwd, fixturePath), fixtureOptions));
    host ??= await connectHost(connection);
    const defaults = {
      targetSkills,
      competitorSkills: competitors,
      fixture,
      maxTurns: 4,
      negativeMaxTurns: 4,
      fullRun: false,
    };
    return host.prepareEnvironment({ ...defaults, ...spec });
  }

  return { ...sandbox, connectHost, prepareEnvironment };
}

/** Executes one attempt, without the executor's retries. Returns its outcome, with its `events` and `usage`. */
export async function executeAttempt(environment, query, { timeout = 60, repeatIndex = 0, ...options } = {}) {
  const { labels = [{ skill: '', should_trigger: true }], evalCase = { query } } = options;
  const { targetSkills } = environment.spec;
  const targetSkillNames = new Set(targetSkills.map(({ listedName }) => listedName));
  const detector = new TriggerDetector({ query, labels, targetSkillNames, rules: environment.spec });
  const runSpec = { evalCase, labels, purpose: RUN_PURPOSE.evaluation, repeatIndex };
  await using hostProcess = await environment.startProcess(runSpec);
  const events = [];
  const usage = await readEvents(hostProcess, timeout, (event) => {
    events.push(event);
    return detector.handleEvent(event) !== undefined;
  });
  return { ...detector.outcome, events, usage };
}

/** Executes one attempt for each query concurrently, and returns the attempts by query. */
export async function executeAttempts(environment, queries, options) {
  const entries = queries.map(async (query) => [query, await executeAttempt(environment, query, options)]);
  return Object.fromEntries(await Promise.all(entries));
}

export const getFirstError = ({ events }) => events.find(({ type }) => type === 'error');
