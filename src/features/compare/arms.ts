import { resolve } from 'node:path';
import type { EvalQuery } from '../../eval-sets/query.ts';
import { getHostId } from '../../formats/hosts.ts';
import type { HostEnvironment } from '../../runner/host.ts';
import { listInstalledContents } from '../../runner/installed-configuration.ts';
import type { QueryRunner } from '../../runner/query-runner.ts';
import { createEnvironmentSpec, prepareValidatedRunner } from '../../session/environment.ts';
import type { EvalInput } from '../../session/evaluation.ts';
import { readEvalInput } from '../../session/evaluation.ts';
import { parseHostId } from '../../session/host-selection.ts';
import type { Session, SessionGroup } from '../../session/session.ts';
import { openSessions } from '../../session/session.ts';
import { UserError } from '../../util/errors.ts';
import { hashJson } from '../../util/hash.ts';
import { toRelativePath } from '../../util/paths.ts';
import { applyRef } from './git-ref/index.ts';
import type { ResolvedCompareVariantsOptions } from './options.ts';
import type { Variant } from './variants.ts';
import { attributeError, CURRENT_VARIANT, resolveVariants } from './variants.ts';

export interface VariantInput extends Variant {
  options: ResolvedCompareVariantsOptions;
  input: EvalInput;
}

/** One variant, validated and ready to run. */
export interface Arm extends Variant {
  session: Session;
  runner: QueryRunner;
  queries: EvalQuery[];
}

/** Reads the skills and queries of the current state and of each variant. Starts no process. */
export function readVariantInputs(currentOptions: ResolvedCompareVariantsOptions): VariantInput[] {
  const variants = [CURRENT_VARIANT, ...resolveVariants(currentOptions)];
  const hosts = variants.map(({ changes }) => changes.host ?? getHostId(currentOptions));
  return variants.map((variant) => {
    const competitorPaths = [currentOptions.with ?? [], variant.changes.with ?? []].flat();
    try {
      const host = parseHostId(variant.changes.host ?? currentOptions.host);
      // A model or an effort level of one host does not exist on another.
      const resetChoice = host !== parseHostId(currentOptions.host) && { model: undefined, effort: undefined };
      const options = { ...currentOptions, ...resetChoice, ...variant.changes, with: competitorPaths, host, hosts };
      return { ...variant, options, input: readEvalInput(options) };
    } catch (error) {
      throw attributeError(variant, error);
    }
  });
}

const listContextFiles = ({ changes }: Variant) =>
  [changes.instructions, changes.hookText, changes.after].filter((file) => file !== undefined);

/** The files of a variant are removed from every fixture, which must not take an instruction file from the current state. */
function validateContextFiles({ adapter }: Session, variant: VariantInput): void {
  const { project } = variant.input.selection;
  for (const file of project ? listContextFiles(variant) : []) {
    const path = toRelativePath(project?.workingDirectory ?? '', resolve(file));
    const { sharedPaths, localPaths } = adapter.findInstructionFiles([path], () => '');
    if (sharedPaths.size + localPaths.size > 0 && /^([^/]+$|\.[^./])/.test(path))
      throw new UserError(
        `${file} is already part of the current state. To compare it with its committed version, pass --variant ref=HEAD.`,
      );
  }
}

/** Equal for environments that send the same requests. Unlike a fingerprint, it needs no hook to run. */
function hashRequests({ adapter }: Session, { spec, preflight }: HostEnvironment): string {
  return hashJson([
    [adapter.id, preflight.listing, preflight.model, preflight.effort],
    [spec.instructions, spec.routingSettings, spec.installed ? listInstalledContents(spec.installed) : []],
    [spec.fixture?.hash, spec.hookText, spec.priorMessages, (spec.hooks ?? []).map(({ hash }) => hash)],
    // A skill with `paths` is listed only after a matching file is read.
    [...spec.targetSkills, ...spec.competitorSkills]
      .filter(({ routing }) => routing.paths)
      .map(({ routing }) => routing),
  ]);
}

/** Validates every variant, and refuses one that equals an earlier one. Consumes no tokens, and runs no hook. */
export async function prepareArms({ sessions }: SessionGroup, variants: VariantInput[]): Promise<Arm[]> {
  // Otherwise the current state could read a variant's text, and the fixtures would differ.
  const contextFiles = variants.flatMap(listContextFiles);
  const armsByRequests = new Map<string, Arm>();
  for (const variant of variants) {
    const { name, changes, options, input } = variant;
    const session = sessions.find(({ adapter }) => adapter.id === options.host) as Session;
    try {
      validateContextFiles(session, variant);
      const context = { ...session, options };
      const currentSpec = await createEnvironmentSpec(context, input.selection, [...input.files, ...contextFiles]);
      const spec = changes.ref === undefined ? currentSpec : await applyRef(session, currentSpec, changes, options);
      const runner = await prepareValidatedRunner(session, spec, input.queries);
      const arm = { name, changes, session, runner, queries: input.queries };
      const equalArm = armsByRequests.getOrInsert(hashRequests(session, runner.environment), arm);
      if (equalArm !== arm) {
        const subject = equalArm.name === CURRENT_VARIANT.name ? 'the current state' : `variant "${equalArm.name}"`;
        throw new UserError(`the model receives the same request as with ${subject}. Change or remove the variant.`);
      }
    } catch (error) {
      throw attributeError(variant, error);
    }
    input.notes.forEach(session.addNote);
  }
  return [...armsByRequests.values()];
}

/** Connects each host of `variants` once. */
export function openVariantSessions(variants: VariantInput[]): Promise<SessionGroup> {
  const groups = Map.groupBy(variants, ({ options }) => options.host);
  return openSessions(Array.from(groups.values(), ([first]) => (first as VariantInput).options));
}
