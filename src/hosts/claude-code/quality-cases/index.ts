import { join } from 'node:path';
import type { QualityCaseEngine, QualityCaseOptions } from '../../../runner/quality-cases.ts';
import type { ModelChoice } from '../../../runner/run-spec.ts';
import { hashFiles } from '../../../util/file-tree.ts';
import { hashJson } from '../../../util/hash.ts';
import type { ClaudeContext } from '../launch.ts';
import { findSuites } from './find-suites.ts';
import { validatePermissions } from './permissions.ts';
import { COMMON_FLAGS, validateSuite } from './plugin-eval.ts';
import { runCase } from './run-case.ts';

function buildModelFlags(model: unknown, judgeModel: string | undefined): string[] {
  return [...(model ? [`--model=${model}`] : []), ...(judgeModel ? [`--judge-model=${judgeModel}`] : [])];
}

/** Executes quality cases with `claude plugin eval`. */
export function createQualityCaseEngine(context: ClaudeContext, choice: ModelChoice): QualityCaseEngine {
  // `claude plugin eval` ignores the user's settings, so the model and the effort are passed explicitly.
  const { env, settings } = context.connection;
  const model = choice.model ?? env.ANTHROPIC_MODEL ?? settings.model;
  const requestedEffort = choice.effort ?? env.CLAUDE_CODE_EFFORT_LEVEL;
  const evalContext = { ...context, effort: requestedEffort ?? (settings.effortLevel as string | undefined) };

  /** The flags are part of the fingerprint, so a change of their order or spelling invalidates cached runs. */
  function buildCaseFlags({ judgeModel, allowScripts, allowRealServers, allowTools = [] }: QualityCaseOptions) {
    return [
      ...buildModelFlags(model, judgeModel),
      allowScripts ? '--scaffold' : '--no-scaffold',
      ...(allowRealServers ? ['--allow-real-servers'] : []),
      ...allowTools.map((tool) => `--allow-tools=${tool}`),
    ];
  }

  return {
    findSuites,
    validatePermissions,
    validateSuite: (suite) => validateSuite(evalContext, suite),
    getFingerprint: (suite, options, hostIdentity) =>
      hashJson([
        'cases',
        context.endpointIdentity,
        [hostIdentity.hostVersion, hostIdentity.model],
        buildCaseFlags(options),
        [requestedEffort, settings.effortLevel],
        hashFiles(suite.files),
      ]),
    runCase: (suite, qualityCase, options) => runCase(evalContext, suite, qualityCase, buildCaseFlags(options)),
    buildReplayCommand: (suiteDirectory, { file }, models) => [
      ...['claude', 'plugin', 'eval', join(suiteDirectory, file)],
      ...COMMON_FLAGS,
      ...buildModelFlags(models.model, models.judgeModel),
    ],
  };
}
