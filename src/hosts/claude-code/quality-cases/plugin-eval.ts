import { chmodSync, existsSync, mkdtempSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { z } from 'zod';
import { readJson } from '../../../formats/read-format.ts';
import type { QualitySuite } from '../../../runner/quality-cases.ts';
import { UserError } from '../../../util/errors.ts';
import { writeFileTree } from '../../../util/file-tree.ts';
import { toDisplayPath } from '../../../util/paths.ts';
import type { TemporaryDirectory } from '../../../util/temporary-directory.ts';
import { removeDirectory } from '../../../util/temporary-directory.ts';
import { startWatchdog } from '../../../util/watchdog.ts';
import { redactCredentials } from '../connection.ts';
import { findExecutable } from '../executable.ts';
import type { LaunchContext } from '../launch.ts';
import { getLoopbackOverrides } from '../loopback.ts';

export interface PluginEvalContext extends LaunchContext {
  effort?: string;
}

const runReportSchema = z.object({
  passed: z.boolean(),
  error: z.string().nullish(),
  tracePath: z.string(),
  mocks: z.object({ calls: z.object({ errors: z.number() }) }).optional(),
  graders: z.array(z.object({ name: z.string(), passed: z.boolean(), explanation: z.string().default('') })),
});

/** A case that ran exactly once. */
export const caseReportSchema = z.object({
  promptMarkdown: z.string(),
  graders: z.array(z.object({ name: z.string(), type: z.string(), config: z.object({ tool: z.string().optional() }) })),
  arms: z.object({ with: z.tuple([runReportSchema]) }),
});

export type CaseReport = z.infer<typeof caseReportSchema>;

const reportSchema = z.object({
  schemaVersion: z.literal(1),
  partialReason: z.string().optional(),
  costUsd: z.number(),
  cases: z.array(z.unknown()),
});

/** Uploads no report, and skips the comparison runs without the plugin. */
export const COMMON_FLAGS = ['--no-publish', '--ablation=none'];
const EXIT_TIMEOUT_MS = 5000;
const MAX_REPORT_MEGABYTES = 200;

/** With `--keep-temp`, the CLI removes all permissions from the directories that it keeps. */
function restoreDirectoryPermissions(directory: string): void {
  chmodSync(directory, 0o700);
  for (const entry of readdirSync(directory, { withFileTypes: true }))
    if (entry.isDirectory()) restoreDirectoryPermissions(join(directory, entry.name));
}

/** Every process has its own directory and copy of the suite, so that no run can modify the files of another. */
export function createRunDirectory({ temporaryDirectory }: LaunchContext): TemporaryDirectory {
  const path = mkdtempSync(join(temporaryDirectory, 'q'));
  return {
    path,
    async [Symbol.asyncDispose]() {
      restoreDirectoryPermissions(path);
      await removeDirectory(path);
    },
  };
}

/** Runs `claude plugin eval` in `runDirectory`. `target` is a path in the suite, or empty for all cases. */
export async function executePluginEval(
  { executable, connection, signal, effort }: PluginEvalContext,
  runDirectory: string,
  suite: QualitySuite,
  target: string,
  flags: string[],
): Promise<{ report: z.infer<typeof reportSchema>; stderrText: string }> {
  signal.throwIfAborted();
  const pluginDirectory = writeFileTree(join(runDirectory, 'plugin'), suite.files);
  const reportFile = join(runDirectory, 'report.json');
  const child = execa(
    findExecutable(executable, connection.env),
    [
      ...['plugin', 'eval', join(pluginDirectory, target), '--trust-plugin'],
      ...[...COMMON_FLAGS, `--json=${reportFile}`, ...flags],
    ],
    {
      cwd: runDirectory,
      env: {
        ...connection.env,
        ...getLoopbackOverrides(connection).env,
        ...{ TMPDIR: runDirectory, TEMP: runDirectory, TMP: runDirectory, PWD: runDirectory },
        DISABLE_AUTOUPDATER: '1',
        CLAUDE_CODE_EFFORT_LEVEL: effort,
      },
      extendEnv: false,
      stdin: 'ignore',
      reject: false,
      cancelSignal: signal,
      forceKillAfterDelay: EXIT_TIMEOUT_MS,
    },
  );
  startWatchdog(child.nodeChildProcess);
  const { stderr = '', shortMessage } = await child;
  signal.throwIfAborted();
  restoreDirectoryPermissions(runDirectory);
  const stderrText = stderr.replaceAll(pluginDirectory, toDisplayPath(suite.sourceDirectory)).trim();
  const report = reportSchema.safeParse(existsSync(reportFile) && readJson(reportFile, MAX_REPORT_MEGABYTES)).data;
  if (report) return { report, stderrText };
  const cause = redactCredentials(stderrText.slice(-500) || String(shortMessage), connection);
  throw new UserError(
    `\`claude plugin eval\` wrote no report that skill-trigger can read: ${cause}\nUpdate Claude Code and skill-trigger.`,
  );
}

/** With a cost limit of 0, the CLI loads the cases and runs none. It reports an invalid case only on stderr. */
export async function validateSuite(context: PluginEvalContext, suite: QualitySuite): Promise<void> {
  await using runDirectory = createRunDirectory(context);
  const { report, stderrText } = await executePluginEval(context, runDirectory.path, suite, '', ['--max-cost-usd=0']);
  if (report.partialReason === 'cost_ceiling' && !stderrText.includes('✗')) return;
  const caseReports = z.array(caseReportSchema).safeParse(report.cases).data ?? [];
  const causes = [
    ...stderrText.split('\n').filter((line) => line && !line.startsWith('Report: ')),
    ...caseReports.flatMap(({ arms }) => arms.with[0].error ?? []),
  ];
  const location = toDisplayPath(join(suite.sourceDirectory, suite.evalsDirectory));
  throw new UserError(`${location}: the suite cannot run.\n${causes.join('\n').replaceAll('✗ ', '').slice(0, 2000)}`);
}
