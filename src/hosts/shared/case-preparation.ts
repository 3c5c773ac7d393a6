import { availableParallelism } from 'node:os';
import PQueue from 'p-queue';
import type { EvalCase } from '../../formats/eval-case.ts';
import { getCaseId } from '../../formats/eval-case.ts';
import { hashJson } from '../../util/hash.ts';
import type { Workspace } from './workspace.ts';

/** What all runs of one case share. */
export interface PreparedCase {
  /** No run writes to it. */
  workspace: Workspace;
  /** The value of `LaunchContext.replayHooks`. */
  replayHooks?: object;
  /** Inputs of a run that neither the spec nor the case id determines, such as the output of a hook. */
  fingerprintInputs: unknown[];
}

/** One asynchronous step of the preparation of a case. */
export interface CasePreparer {
  /** Must be set if `prepare` adds `fingerprintInputs`. Without it, a case whose runs are cached is never prepared. */
  affectsFingerprint?: boolean;
  appliesTo(evalCase: EvalCase): boolean;
  /** Returns an input of the fingerprint that is known without preparation. */
  getKnownInput?(evalCase: EvalCase): unknown;
  /** `previous` is the result of the preceding preparers. */
  prepare(evalCase: EvalCase, previous: PreparedCase): Promise<PreparedCase>;
}

/** Shared by all environments, because a preparer can copy a workspace or start a process. */
const preparationQueue = new PQueue({ concurrency: Math.max(4, availableParallelism()) });

/** Prepares each case of one environment at most once, on demand. */
export class CasePreparations {
  readonly #preparers: CasePreparer[];
  readonly #plainCase: PreparedCase;
  readonly #environmentFingerprint: string;
  readonly #signal: AbortSignal;
  readonly #preparedCases = new Map<string, Promise<PreparedCase>>();
  readonly #fingerprints = new Map<string, string>();
  #firstFailure: { error: unknown } | undefined;

  constructor(preparers: CasePreparer[], workspace: Workspace, environmentFingerprint: string, signal: AbortSignal) {
    this.#preparers = preparers;
    this.#plainCase = { workspace, fingerprintInputs: [] };
    this.#environmentFingerprint = environmentFingerprint;
    this.#signal = signal;
  }

  getFingerprint(evalCase: EvalCase): string | undefined {
    const preparers = this.#preparers.filter((preparer) => preparer.appliesTo(evalCase));
    const needsPreparation = preparers.some(({ affectsFingerprint }) => affectsFingerprint);
    const fingerprint = needsPreparation ? this.#fingerprints.get(getCaseId(evalCase)) : this.#environmentFingerprint;
    const knownInputs = preparers.flatMap((preparer) => preparer.getKnownInput?.(evalCase) ?? []);
    return fingerprint && knownInputs.length > 0 ? hashJson([fingerprint, knownInputs]) : fingerprint;
  }

  async prepareCase(evalCase: EvalCase): Promise<PreparedCase> {
    const preparers = this.#preparers.filter((preparer) => preparer.appliesTo(evalCase));
    if (preparers.length === 0) return this.#plainCase;
    return this.#preparedCases.getOrInsertComputed(getCaseId(evalCase), () =>
      preparationQueue.add(() => this.#applyPreparers(preparers, evalCase)),
    );
  }

  async #applyPreparers(preparers: CasePreparer[], evalCase: EvalCase): Promise<PreparedCase> {
    // Otherwise a hook that hangs would reach its timeout once for each queued case.
    if (this.#firstFailure) throw this.#firstFailure.error;
    let preparedCase = this.#plainCase;
    try {
      for (const preparer of preparers) {
        this.#signal.throwIfAborted();
        preparedCase = await preparer.prepare(evalCase, preparedCase);
      }
    } catch (error) {
      this.#firstFailure ??= { error };
      throw error;
    }
    const fingerprint = hashJson([this.#environmentFingerprint, preparedCase.fingerprintInputs]);
    this.#fingerprints.set(getCaseId(evalCase), fingerprint);
    return preparedCase;
  }
}
