import { setTimeout as sleep } from 'node:timers/promises';
import { computeCost, countLoggedRuns } from './cost-log.ts';
import { startLatencyModel } from './latency-model.ts';
import { createBenchmarkSandbox } from './sandbox.ts';

const EXIT_GRACE_PERIOD_MS = 3000;

/** A tool's workers can outlive it, so an interrupt terminates its whole process group. */
async function runInProcessGroup(tool, sandbox, signal) {
  signal.throwIfAborted();
  const subprocess = tool.startProcess(sandbox, { detached: true });
  const killGroup = () => process.kill(-subprocess.pid);
  signal.addEventListener('abort', killGroup);
  const processResult = await subprocess.finally(() => signal.removeEventListener('abort', killGroup));
  // Claude Code writes to its home directory while it exits, which would race with the removal of the sandbox.
  if (signal.aborted) await sleep(EXIT_GRACE_PERIOD_MS);
  return processResult;
}

function readToolOutput(tool, processResult, sandbox) {
  const createError = (cause) => new Error(`${tool.label} returned no result: ${cause}\n${processResult.stderr}`);
  // Exit code 1 means that a query failed, which the workload intends for some queries.
  if (![0, 1].includes(processResult.exitCode)) throw createError(processResult.shortMessage);
  try {
    return tool.readOutput(processResult, sandbox);
  } catch (error) {
    throw createError(error.message);
  }
}

/**
 * Times one tool in a new sandbox, against a new latency model that runs `script`. A tool has:
 *
 * - `label`, and `files` for the working directory;
 * - `startProcess(sandbox, options)`, which starts its command with those execa options;
 * - `readOutput(processResult, sandbox)`, which returns the `output` of the trial.
 */
export async function runTrial(tool, script, signal) {
  using model = await startLatencyModel(script);
  using sandbox = createBenchmarkSandbox(model.url);
  sandbox.writeFiles(tool.files);
  const start = model.getElapsedSeconds();
  const processResult = await runInProcessGroup(tool, sandbox, signal);
  const seconds = model.getElapsedSeconds() - start;
  signal.throwIfAborted();
  if (model.errors.length > 0) throw model.errors[0];
  const costLog = model.costLog.map((record) => ({ ...record, start: record.start - start, end: record.end - start }));
  const output = readToolOutput(tool, processResult, sandbox);
  return { output, seconds, cost: computeCost(costLog), runCount: countLoggedRuns(costLog), costLog };
}

/** Calls `executeTrial(trialNumber)` sequentially for the numbers from 1 to `count`, and returns the results. */
export function repeatTrial(count, executeTrial) {
  return Array.fromAsync({ length: count }, (_, index) => executeTrial(index + 1));
}
