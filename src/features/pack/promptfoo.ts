import { existsSync, mkdtempSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { z } from 'zod';
import { createEmptyCaseRun } from '../../formats/empty-case-run.ts';
import { readJson } from '../../formats/read-format.ts';
import type { CaseResult, CaseRun } from '../../formats/release.ts';
import type { AttemptOutcome } from '../../runner/job.ts';
import type { Session } from '../../session/session.ts';
import { createUsage } from '../../statistics/usage.ts';
import { UserError } from '../../util/errors.ts';
import type { FileTree } from '../../util/file-tree.ts';
import { writeFileTree } from '../../util/file-tree.ts';
import { removeDirectory } from '../../util/temporary-directory.ts';
import { toSingleLine } from '../../util/text/sanitize.ts';
import { startWatchdog } from '../../util/watchdog.ts';
import type { PackOptions } from './options.ts';

type PromptfooOptions = Pick<PackOptions, 'allowScripts' | 'promptfooPath'>;

const rowSchema = z.object({
  success: z.boolean(),
  failureReason: z.number().optional(),
  error: z.string().nullish(),
  cost: z.number().nullish(),
  testIdx: z.number(),
  testCase: z.object({ description: z.string().optional() }),
  prompt: z.object({ raw: z.string() }),
  provider: z.object({ id: z.string().optional() }),
  response: z.object({ output: z.unknown().optional() }).nullish(),
  gradingResult: z.object({ componentResults: z.array(z.unknown()).nullish() }).nullish(),
});
const outputSchema = z.object({ results: z.object({ results: z.array(rowSchema).min(1) }) });

type PromptfooRow = z.infer<typeof rowSchema>;

/** The `failureReason` of a test that failed before its assertions were evaluated. */
const ERROR_FAILURE_REASON = 2;
const MAX_TEXT_LENGTH = 4000;
const MAX_OUTPUT_MEGABYTES = 500;
const DISABLED_FEATURES = ['TELEMETRY', 'UPDATE', 'SHARING', 'REMOTE_GENERATION'];

async function executePromptfoo(
  { host, signal, temporaryDirectory }: Session,
  { promptfooPath = 'promptfoo' }: PromptfooOptions,
  args: string[],
  cwd: string,
): Promise<{ hasFailed: boolean; errorText: string }> {
  signal.throwIfAborted();
  const executable = basename(promptfooPath) === promptfooPath ? promptfooPath : resolve(promptfooPath);
  const child = execa(executable, args, {
    cwd,
    env: {
      ...Object.fromEntries(DISABLED_FEATURES.map((name) => [`PROMPTFOO_DISABLE_${name}`, '1'])),
      // An empty configuration leaves the user's history unchanged, and contains no login for sharing results.
      PROMPTFOO_CONFIG_DIR: join(temporaryDirectory, 'promptfoo'),
      PROMPTFOO_API_KEY: undefined,
    },
    preferLocal: true,
    localDir: process.cwd(),
    stdin: 'ignore',
    all: true,
    reject: false,
    cancelSignal: signal,
  });
  startWatchdog(child.nodeChildProcess);
  const result = await child;
  signal.throwIfAborted();
  const output = stripVTControlCharacters(result.all ?? '');
  const errorText =
    /^\w*(?:Error|Exception): .*/m.exec(output)?.[0] ?? (toSingleLine(output).slice(-500) || String(result.code));
  return { hasFailed: result.failed, errorText: host.redactSecrets(errorText) };
}

/** Checks that promptfoo is permitted and installed. Consumes no tokens. */
export async function validatePromptfoo(session: Session, configFile: string, options: PromptfooOptions) {
  if (!options.allowScripts)
    throw new UserError(
      `${configFile}: promptfoo runs the code that this file references, with your privileges and API keys. Review it, then pass --allow-scripts.`,
    );
  const { hasFailed, errorText } = await executePromptfoo(session, options, ['--version'], session.temporaryDirectory);
  if (hasFailed)
    throw new UserError(
      `${configFile}: promptfoo cannot be started (${errorText}). Install it, or pass its executable with --promptfoo-path.`,
    );
}

function gradeRow({ failureReason, success, gradingResult }: PromptfooRow, error: string | undefined): CaseRun {
  if (failureReason === ERROR_FAILURE_REASON) return createEmptyCaseRun(null, error ?? 'the provider failed');
  if (success && !gradingResult?.componentResults?.length)
    return createEmptyCaseRun(null, 'it has no assertion, so it tests nothing');
  return createEmptyCaseRun(success, error);
}

function toCaseResult({ host }: Session, row: PromptfooRow): CaseResult {
  const error = row.error ? host.redactSecrets(row.error.split('\n')[0] ?? '') : undefined;
  const output = row.response?.output ?? '';
  const reply = (typeof output === 'string' ? output : JSON.stringify(output)).slice(0, MAX_TEXT_LENGTH);
  return {
    engine: 'promptfoo',
    name: row.testCase.description ?? `test ${row.testIdx + 1}`,
    prompt: row.prompt.raw.slice(0, MAX_TEXT_LENGTH),
    runs: [{ ...gradeRow(row, error), reply, model: row.provider.id && host.redactSecrets(row.provider.id) }],
  };
}

/**
 * Runs one configuration on a copy of `files`. The job is neither cached nor retried, because promptfoo can call any
 * provider and reports its cost only when it exits.
 */
export async function runPromptfoo(
  session: Session,
  files: FileTree,
  configFile: string,
  options: PromptfooOptions,
): Promise<CaseResult[]> {
  async function evaluateConfiguration(directory: string): Promise<AttemptOutcome<PromptfooRow[]>> {
    const outputFile = join(directory, 'output.json');
    const { errorText } = await executePromptfoo(
      session,
      options,
      ['eval', '--config', configFile, '--output', outputFile, '--no-share', '--no-table', '--no-progress-bar'],
      writeFileTree(join(directory, 'skill'), files),
    );
    const output = existsSync(outputFile) && readJson(outputFile, MAX_OUTPUT_MEGABYTES);
    const rows = outputSchema.safeParse(output).data?.results.results ?? [];
    return {
      value: rows,
      usage: createUsage(rows.reduce((sum, { cost }) => sum + (cost ?? 0), 0)),
      retryReason: rows.length === 0 ? `promptfoo ran no test: ${errorText}` : undefined,
    };
  }

  const result = await session.executor.executeJob<PromptfooRow[]>({
    counter: 'runs',
    estimatedCostUsd: 0,
    maxAttempts: 1,
    async startAttempt() {
      const directory = mkdtempSync(join(session.temporaryDirectory, 'p'));
      return {
        execute: () => evaluateConfiguration(directory),
        [Symbol.asyncDispose]: () => removeDirectory(directory),
      };
    },
  });
  if (result?.value.length) return result.value.map((row) => toCaseResult(session, row));
  const run = createEmptyCaseRun(null, result?.retryReason ?? session.budget.stopReason);
  return [{ engine: 'promptfoo', name: configFile, prompt: '', runs: [run] }];
}
