import { existsSync } from 'node:fs';
import { HOST_IDS } from '../../src/formats/hosts.ts';
import {
  activateSkill,
  listFiles,
  replyWithText,
  startScriptedModel,
  writeFile,
} from '../../test/hosts/support/model.ts';
import { createUserSandbox, listHostFlags } from '../../test/hosts/support/user-sandbox.ts';
import { BUILT_CLI } from '../sandbox.ts';
import { formatTable } from '../table.ts';
import { INPUT_FILES, INPUT_FLAGS, readTriggerRates } from '../tools/shared-inputs.ts';
import { countCorrectVerdicts, createWorkloadScript, QUERIES } from '../workload.ts';

/** The workload calls this built-in skill of Claude Code, which the other hosts lack. */
const OTHER_SKILL_FILES = {
  'skills/simplify/SKILL.md': '---\nname: simplify\ndescription: Simplify changed code\n---\n',
};

const getHarnessUrl = (id) => new URL(`../../test/hosts/${id}/harness.ts`, import.meta.url);

export const CASE_NAMES = HOST_IDS.filter((id) => existsSync(getHarnessUrl(id)));

function convertBlock({ text, tool, input }) {
  if (tool === 'Skill') return activateSkill(input.skill);
  if (tool === 'Write') return writeFile(input.file_path, input.content);
  return tool === 'Bash' ? listFiles() : replyWithText(text);
}

function createScript() {
  const script = createWorkloadScript(1);
  return ({ prompt, turn, listing }) => {
    const listingText = listing.map(({ name, text }) => `- ${name}: ${text}`).join('\n');
    return script({ query: prompt, turn, listing: listingText }).blocks.map(convertBlock);
  };
}

async function measureHost(id, signal) {
  const { harness } = await import(getHarnessUrl(id));
  using model = await startScriptedModel(harness.protocol, createScript());
  using resources = new DisposableStack();
  const sandbox = resources.adopt(createUserSandbox(harness, model.url), ({ remove }) => remove());
  sandbox.writeFiles({ ...INPUT_FILES, ...OTHER_SKILL_FILES });
  const startTime = performance.now();
  const args = [BUILT_CLI, 'run-eval', ...INPUT_FLAGS, ...listHostFlags(harness), '--json'];
  const result = await sandbox.runProgram(process.execPath, args, { cancelSignal: signal });
  const seconds = (performance.now() - startTime) / 1000;
  signal.throwIfAborted();
  if (model.scriptErrors.length > 0) throw model.scriptErrors[0];
  // Exit code 1 means that a query failed, which the workload intends for some queries.
  if (result.exitCode > 1) throw new Error(`${id} returned no result: ${result.stderr}`);
  const verdicts = `${countCorrectVerdicts(readTriggerRates(result))} of ${QUERIES.length}`;
  const runCount = model.requests.filter(({ turn }) => turn === 1).length;
  return [harness.adapter.displayName, verdicts, runCount, model.requests.length, seconds.toFixed(1)];
}

/** Runs the workload once on each host, with a model that has no latency. */
export async function runSuite({ caseNames, signal }) {
  const rows = await Array.fromAsync(caseNames, (id) => measureHost(id, signal));
  return formatTable(['Host', 'Correct verdicts', 'Runs', 'Requests', 'Seconds'], rows);
}
