/**
 * An in-process host adapter. It sends Messages API requests to the sandbox's model, so the same scripts drive it and
 * the pinned Claude Code, and both pass `test/contract/host-suite.ts`.
 *
 * It has no bundled skills, listing budget, settings or retries of its own, and sends no instructions other than
 * those of `--instructions`. Its tools are `Read`, `Write`, and
 * `Bash` for `ls` and `find .`, which ignores its expression. Model aliases resolve to `claude-<alias>-fake`, and its prices are simulated. The services that only
 * read files are those of the Claude Code adapter. `qualityCases` is absent until a test calls `overrideFakeHost`.
 */

import { DEFAULT_HOST_ID, HOST_NAMES } from '../../src/formats/hosts.ts';
import { getEndpointIdentity, redactCredentials } from '../../src/hosts/claude-code/connection.ts';
import { findCaseProblem } from '../../src/hosts/claude-code/environment.ts';
import { EventTranslator } from '../../src/hosts/claude-code/event-translator.ts';
import { claudeCodeAdapter } from '../../src/hosts/claude-code/index.ts';
import { parseListing } from '../../src/hosts/claude-code/listing.ts';
import { SAMPLE_HEADER, startSimulatedModel } from '../../src/hosts/claude-code/mock-api/simulated-model.ts';
import { createTranslatorOptions } from '../../src/hosts/claude-code/skill-names.ts';
import { createWorkspace } from '../../src/hosts/claude-code/workspace.ts';
import { createCaseFilePreparer } from '../../src/hosts/shared/case-files.ts';
import { CasePreparations } from '../../src/hosts/shared/case-preparation.ts';
import { startInPrivateCopy } from '../../src/hosts/shared/private-run.ts';
import { listPriorMessages } from '../../src/runner/run-spec.ts';
import { formatListedText } from '../../src/skills/listed-text.ts';
import { hashJson } from '../../src/util/hash.ts';
import { FakeProcess } from './fake-host-process.ts';

export const FAKE_HOST_VERSION = '0.0.0';
const LISTING_HEADING = 'The following skills are available for use with the Skill tool:';
const MAX_LISTED_TEXT_LENGTH = 1536;
const ESTIMATED_RUN_COST_USD = 0.05;

let overrides = {};

/**
 * Replaces parts of the fake until the end of the test:
 *
 * - `configuration` and `transcripts` are merged into the services of the Claude Code adapter.
 * - `qualityCases` is the engine of each connection, and `preflight` is merged into each preflight.
 * - `preparers` are added to the case preparers of each environment.
 * - `hosts` maps a host id to `{ preflight, wrapConnect, ...adapterProperties }`, which apply to that host only.
 * - Any other property, such as `reportsCost`, replaces that of the adapter.
 */
export function overrideFakeHost(newOverrides) {
  overrides = newOverrides;
}

function resolveModel(model = 'opus') {
  return ['haiku', 'sonnet', 'opus'].includes(model) ? `claude-${model}-fake` : model;
}

/** Returns the listing entries of `skills`, for example for an override of the listing capture. */
export function createListing(skills) {
  return skills
    .filter(({ routing }) => routing.description.trim() && !routing['disable-model-invocation'] && !routing.paths)
    .toSorted((left, right) => left.listedName.localeCompare(right.listedName))
    .flatMap(({ listedName, routing }) => {
      const text = formatListedText(routing);
      const isTruncated = text.length > MAX_LISTED_TEXT_LENGTH;
      return parseListing(`- ${listedName}: ${isTruncated ? `${text.slice(0, MAX_LISTED_TEXT_LENGTH - 1)}…` : text}`);
    });
}

/** Lists the first skill of each name. `test/contract/inspect-listing.test.ts` covers the real listing. */
async function captureListing({ skills }) {
  const skillsByName = Map.groupBy(skills, ({ skill }) => skill.listedName);
  const entries = createListing([...skillsByName.values()].map(([{ skill }]) => skill));
  return {
    hostVersion: FAKE_HOST_VERSION,
    model: 'fake',
    entries,
    builtinEntries: [],
    builtinCommands: [],
    budget: null,
  };
}

/** The last of `texts` is the prompt. The others precede the first message, as in Claude Code. */
function createRequest({ model, effort }, texts, tools, priorMessages = []) {
  const messages = [...priorMessages, { role: 'user', content: texts.at(-1) }].map(({ role, content }, index) => ({
    role,
    content: [...(index === 0 ? texts.slice(0, -1) : []), content].map((text) => ({ type: 'text', text })),
  }));
  return {
    model: resolveModel(model),
    stream: true,
    ...(effort && { output_config: { effort } }),
    tools,
    messages,
  };
}

async function prepareEnvironment({ url, signal, temporaryDirectory, endpointIdentity, hostId, hostOptions }, spec) {
  const { targetSkills, competitorSkills, fixture, maxTurns, fullRun } = spec;
  const skills = [...targetSkills, ...competitorSkills];
  const workspace = createWorkspace(temporaryDirectory, skills, fixture);
  const preflight = {
    hostVersion: FAKE_HOST_VERSION,
    model: resolveModel(spec.model),
    effort: spec.effort ?? null,
    listing: createListing(skills),
    maxEntryLength: MAX_LISTED_TEXT_LENGTH,
    commands: skills.map(({ listedName }) => listedName),
    estimatedRunCostUsd: ESTIMATED_RUN_COST_USD,
    ...overrides.preflight,
  };
  Object.assign(preflight, overrides.hosts?.[hostId]?.preflight?.(preflight, hostOptions));
  const translatorOptions = createTranslatorOptions(skills, workspace, preflight);
  const listingLines = preflight.listing.map(({ line }) => line).join('\n');
  const reminder = `<system-reminder>\n${LISTING_HEADING}\n\n${listingLines}\n</system-reminder>`;
  const contextTexts = [
    spec.instructions && `Codebase and user instructions\n\n${spec.instructions}`,
    spec.hookText && `UserPromptSubmit hook success: ${spec.hookText}`,
  ].flatMap((text) => (text ? `<system-reminder>\n${text}\n</system-reminder>` : []));
  const tools = ['Bash', 'Read', 'Skill'].map((name) => ({ name }));
  const fingerprint = hashJson([
    ...[
      endpointIdentity,
      preflight,
      [...translatorOptions.skillByName],
      targetSkills.map(({ listedName }) => listedName),
      [...workspace.entries.values()],
    ],
    ...[fixture?.hash, fixture?.denyRules, maxTurns, spec.negativeMaxTurns, fullRun],
    ...(spec.priorMessages ?? []),
    ...contextTexts,
  ]);
  const preparations = new CasePreparations(
    [createCaseFilePreparer(temporaryDirectory, spec), ...(overrides.preparers ?? [])],
    workspace,
    fingerprint,
    signal,
  );

  function spawnRun({ evalCase, purpose, repeatIndex }, preparedCase) {
    const workspaceDirectory = preparedCase.workspace.directory;
    return new FakeProcess({
      ...{ url, signal, maxTurns, workspaceDirectory, allowsEdits: fullRun },
      request: {
        ...createRequest(
          { ...spec, model: preflight.model },
          [...contextTexts, reminder, evalCase.query],
          tools,
          listPriorMessages(spec, evalCase),
        ),
        system: `Primary working directory: ${workspaceDirectory}\n`,
      },
      headers: { [SAMPLE_HEADER]: hashJson([purpose, repeatIndex]) },
      translator: new EventTranslator(createTranslatorOptions(skills, preparedCase.workspace, preflight)),
    });
  }

  return {
    spec,
    preflight,
    findCaseProblem: (evalCase) => findCaseProblem(evalCase, workspace, preflight),
    getFingerprint: (evalCase) => preparations.getFingerprint(evalCase),
    prepareCase: (evalCase) => preparations.prepareCase(evalCase),
    getPromptCacheKeys: ({ query }) => [`${workspace.directory}\n${query}`, preflight.model],
    async startProcess(run) {
      const preparedCase = await preparations.prepareCase(run.evalCase);
      return fullRun
        ? startInPrivateCopy(temporaryDirectory, preparedCase, (privateCase) => spawnRun(run, privateCase))
        : spawnRun(run, preparedCase);
    },
  };
}

async function prepareGenerator({ url, signal, simulation, temporaryDirectory, endpointIdentity }, choice) {
  const model = simulation ? 'simulated' : resolveModel(choice.model);
  return {
    model,
    getFingerprint: (role) => hashJson([endpointIdentity, model, choice.effort, role]),
    startProcess: async (prompt, jsonSchema) =>
      new FakeProcess({
        ...{ url, signal, maxTurns: 2, workspaceDirectory: temporaryDirectory },
        request: createRequest(choice, [prompt], [{ name: 'StructuredOutput', input_schema: JSON.parse(jsonSchema) }]),
        translator: new EventTranslator({ workspaceDirectory: temporaryDirectory }),
      }),
  };
}

async function connect(hostContext, hostId) {
  const { simulation } = hostContext;
  const connection = { env: { ...process.env }, settings: {} };
  const server = simulation && (await startSimulatedModel(simulation.seed));
  const url = server?.url ?? connection.env.ANTHROPIC_BASE_URL;
  if (!url?.startsWith('http://127.0.0.1:'))
    throw new Error('FakeHost needs the model of a sandbox. Use sandbox.runCli or sandbox.runInProcess.');
  const endpoint = simulation ?? getEndpointIdentity(connection);
  const endpointIdentity = hostId === DEFAULT_HOST_ID ? endpoint : [hostId, endpoint];
  const context = { ...hostContext, url, hostId, endpointIdentity };
  return {
    prepareEnvironment: (spec) => prepareEnvironment(context, spec),
    prepareGenerator: (choice) => prepareGenerator(context, choice),
    qualityCases: overrides.qualityCases,
    redactSecrets: (text) => redactCredentials(text, connection),
    [Symbol.asyncDispose]: async () => server?.close(),
  };
}

/** Under another id than Claude Code's, the fake has no configuration service and reports no cost. */
export function createFakeHost(id = DEFAULT_HOST_ID) {
  const { wrapConnect = (connectHost) => connectHost, ...hostOverrides } = overrides.hosts?.[id] ?? {};
  const connectHost = wrapConnect((context) => connect(context, id));
  if (id !== DEFAULT_HOST_ID)
    return {
      ...{ ...claudeCodeAdapter, configuration: undefined, transcripts: undefined },
      ...{ id, displayName: HOST_NAMES[id], reportsCost: false, connect: connectHost, explainEntry: () => undefined },
      installation: { executable: id, installCommand: `npm install -g ${id}`, minVersion: FAKE_HOST_VERSION },
      ...hostOverrides,
    };
  return {
    ...claudeCodeAdapter,
    connect: connectHost,
    ...overrides,
    configuration: { ...claudeCodeAdapter.configuration, captureListing, ...overrides.configuration },
    transcripts: { ...claudeCodeAdapter.transcripts, ...overrides.transcripts },
  };
}
