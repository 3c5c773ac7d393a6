import { mkdtempDisposableSync } from 'node:fs';
import { join } from 'node:path';
import { redactResult } from '../../formats/redact.ts';
import type { ForgeAttempt, ForgeFailure, ReleaseCheck } from '../../formats/release.ts';
import { renderAttemptReport } from '../../reporters/markdown/release.ts';
import { describeWorseScores } from '../../reporters/messages/loop.ts';
import { buildReplayArguments } from '../../session/replay-arguments.ts';
import { EvaluationStoppedError } from '../../util/errors.ts';
import { writeFileTree } from '../../util/file-tree.ts';
import { toJson, writeFileAtomically } from '../../util/files.ts';
import type { ReleaseCandidate, VerifiedPackage } from '../pack/index.ts';
import { readCandidate, verifyCandidate } from '../pack/index.ts';
import { prepareLoop, readLoopInput, resolveLoopOptions } from '../run-loop/index.ts';
import type { ClassifiedFailure } from './classify-failures.ts';
import { classifyFailures, isTriggerFailure } from './classify-failures.ts';
import type { ForgeContext } from './context.ts';
import { generateAnswer } from './generate-skill.ts';
import { generateHeldOutTests } from './held-out-tests.ts';
import type { Draft, RepairInput } from './requests.ts';
import { buildRepairRequest } from './requests.ts';
import { buildSkillFiles, formatRules } from './skill-files.ts';

/** The first draft, or the result of a repair. */
export interface DraftRevision extends Pick<ForgeAttempt, 'attempt' | 'repaired'> {
  draft: Draft;
}

export interface AttemptResult {
  record: ForgeAttempt;
  draft: Draft;
  candidate: ReleaseCandidate;
  verifiedPackage: VerifiedPackage;
  repairInputs: RepairInput[];
}

const TRIGGER_CHECK_NAMES: ReleaseCheck['name'][] = ['precision', 'recall'];
const HELD_OUT_NOTE =
  'The last repair passed the tests that guided it. Its scores are from held-out tests, which no repair has seen.';

/** Writes the skill with the tests of `context`, and returns its directory. */
function writeDraft({ requirement, spec, evalFiles }: ForgeContext, parentDirectory: string, draft: Draft): string {
  const files = new Map([...buildSkillFiles(requirement, spec, draft), ...evalFiles]);
  return writeFileTree(join(parentDirectory, requirement.name), files);
}

/** Classifies the failures of an attempt, and writes the copy of its suite that their replay commands refer to. */
function collectFailures(
  { session, engine, options, scenarios }: ForgeContext,
  { verification, suites: [suite] }: VerifiedPackage,
  skillPath: string,
  suiteDirectory: string,
): ClassifiedFailure[] {
  const { isSimulated } = session;
  const model = verification.triggers?.stamp.requested_model;
  const failures = classifyFailures(verification, scenarios, {
    skillPath,
    isSimulated,
    triggerArguments: buildReplayArguments({ ...options, skillPath, model: isSimulated ? undefined : model }),
    caseCommands: new Map(
      suite?.cases.map((qualityCase) => [
        qualityCase.name,
        engine.buildReplayCommand(suiteDirectory, qualityCase, { model, judgeModel: options.judgeModel }),
      ]),
    ),
  });
  if (suite && failures.some(({ repairInput }) => repairInput.request)) writeFileTree(suiteDirectory, suite.files);
  return failures;
}

export async function verifyDraft(
  context: ForgeContext,
  { attempt, repaired, draft }: DraftRevision,
  attemptName = `attempt-${attempt}`,
): Promise<AttemptResult> {
  const { session, resultsDirectory } = context;
  const attemptDirectory = join(resultsDirectory, attemptName);
  const skillPath = writeDraft(context, attemptDirectory, draft);
  const options = { ...context.options, skillPath };
  const message = attempt === 0 ? 'the first draft' : `repair ${attempt}`;
  session.emitEvent({ type: 'step', name: 'Verifying', message });
  const candidate = { ...readCandidate(options), repairCount: attempt, isGenerated: true };
  const verifiedPackage = await verifyCandidate(session, candidate, options);

  const failures = collectFailures(context, verifiedPackage, skillPath, join(attemptDirectory, 'replays', 'plugin'));
  function writeReplayFile({ repairInput, replayMarkdown }: ClassifiedFailure, index: number): ForgeFailure {
    const { kind, subject, reason } = repairInput;
    const replay = `${attemptName}/replays/${String(index + 1).padStart(2, '0')}-${kind.replaceAll('_', '-')}.md`;
    writeFileAtomically(join(resultsDirectory, replay), replayMarkdown);
    return { kind, subject, reason, replay };
  }
  const record: ForgeAttempt = {
    attempt,
    repaired,
    skill_dir: skillPath,
    description: draft.description,
    body: draft.instructions,
    verification: verifiedPackage.verification,
    failures: failures.map(writeReplayFile),
  };
  writeFileAtomically(join(attemptDirectory, 'verification.md'), renderAttemptReport(record));
  return { record, draft, candidate, verifiedPackage, repairInputs: failures.map(({ repairInput }) => repairInput) };
}

/** Verifies a repaired draft on tests that no repair has seen. `repairedParts` covers all repairs. */
export async function verifyOnHeldOutTests(
  context: ForgeContext,
  revision: DraftRevision,
  repairedParts: ForgeAttempt['repaired'],
): Promise<AttemptResult> {
  const attemptName = `attempt-${revision.attempt}-held-out`;
  const tests = await generateHeldOutTests(context, repairedParts, join(context.resultsDirectory, attemptName));
  const result = await verifyDraft({ ...context, ...tests }, revision, attemptName);
  context.session.addNote(HELD_OUT_NOTE);
  return { ...result, record: { ...result.record, held_out: true } };
}

/** A simulated verification always fails `real_model`, which no repair can change. */
export function listFailedChecks({ record }: AttemptResult): ReleaseCheck['name'][] {
  return record.verification.checks
    .filter(({ name, status }) => status === 'failed' && name !== 'real_model')
    .map(({ name }) => name);
}

async function repairDescription(context: ForgeContext, attempt: number, draft: Draft): Promise<string> {
  const { session, resultsDirectory } = context;
  using parentDirectory = mkdtempDisposableSync(join(session.temporaryDirectory, 'l'));
  const skillPath = writeDraft(context, parentDirectory.path, draft);
  const options = resolveLoopOptions({ ...context.options, skillPath, onProgress: undefined });
  const loop = await prepareLoop(session, options, readLoopInput(options));
  const result = await loop.execute();
  writeFileAtomically(join(resultsDirectory, `loop-${attempt}.json`), toJson(redactResult(result)));
  if (result.stopped) throw new EvaluationStoppedError(result.stopped);
  return describeWorseScores(result).length > 0 ? draft.description : result.best_description;
}

/**
 * Optimizes the description if a trigger check failed, and rewrites the instructions if any other check failed. Returns
 * undefined if neither changed.
 */
export async function repairDraft(
  context: ForgeContext,
  previousAttempt: AttemptResult,
): Promise<DraftRevision | undefined> {
  const { record, draft: previousDraft, repairInputs } = previousAttempt;
  const { session, options, requirement, spec } = context;
  const attempt = record.attempt + 1;
  const emitStep = (message: string) => session.emitEvent({ type: 'step', name: `Repair ${attempt}`, message });
  const failedCheckNames = listFailedChecks(previousAttempt);

  const draft = { ...previousDraft };
  if (failedCheckNames.some((name) => !TRIGGER_CHECK_NAMES.includes(name))) {
    emitStep('rewriting the instructions');
    const failures = repairInputs.filter(({ kind }) => !isTriggerFailure(kind));
    const request = buildRepairRequest(draft.instructions, formatRules(requirement, spec), failures, attempt);
    draft.instructions = (await generateAnswer(session, options, request)).repaired_instructions;
  }
  if (failedCheckNames.some((name) => TRIGGER_CHECK_NAMES.includes(name))) {
    emitStep('rewriting the description');
    draft.description = await repairDescription(context, attempt, draft);
  }

  const repaired: ForgeAttempt['repaired'] = [];
  if (draft.instructions.trim() !== previousDraft.instructions.trim()) repaired.push('body');
  if (draft.description !== previousDraft.description) repaired.push('description');
  if (repaired.length > 0) return { attempt, repaired, draft };
  if (failedCheckNames.length > 0)
    session.addNote(`Repair ${attempt} changed nothing, so no further repair was attempted.`);
  return undefined;
}
