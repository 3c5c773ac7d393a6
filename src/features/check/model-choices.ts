import type { BaselineRecord } from '../../formats/baseline.ts';
import type { EnvironmentSpec, ModelChoice } from '../../runner/run-spec.ts';
import type { Session } from '../../session/session.ts';
import { awaitAll } from '../../util/promises.ts';
import { restoreSettings } from './baseline-environment.ts';
import { findSettingsChanges } from './changes.ts';
import type { CheckContext } from './check-context.ts';
import type { ProjectState } from './project-state.ts';

export interface ModelSelection {
  choices: ModelChoice[];
  /** Set if the project's settings now select `model` in place of the model of `record`. */
  replacement?: { model: string; record: BaselineRecord };
}

export const findRecord = (records: BaselineRecord[], model?: string) =>
  records.find(({ stamp }) => stamp.requested_model === model);

/** The models and their effort levels default to those of the baseline, unless the project's settings change them. */
export async function selectModels(
  session: Session,
  { options, records }: CheckContext,
  spec: EnvironmentSpec,
  state: ProjectState,
): Promise<ModelSelection> {
  const [firstRecord] = records;
  const models = options.models?.length ? options.models : records.map(({ stamp }) => stamp.requested_model);
  const choices: ModelChoice[] = (models.length > 0 ? models : [undefined]).map((model) => ({
    model,
    effort: options.effort ?? findRecord(records, model)?.stamp.effort ?? undefined,
  }));
  if (!firstRecord || findSettingsChanges(firstRecord.project, state).length === 0) return { choices };

  /** Returns what the host selects with the baseline's settings and with the current ones. */
  async function resolveDefaults(model?: string) {
    const runPreflight = async (routingSettings: EnvironmentSpec['routingSettings']) =>
      (await session.host.prepareEnvironment({ ...spec, routingSettings, model, effort: undefined })).preflight;
    return awaitAll([
      runPreflight(restoreSettings(spec, firstRecord as BaselineRecord)),
      runPreflight(spec.routingSettings),
    ]);
  }

  for (const choice of options.effort === undefined ? choices : []) {
    const [before, after] = await resolveDefaults(choice.model);
    if (before.effort !== after.effort) choice.effort = after.effort ?? undefined;
  }
  if (options.models?.length) return { choices };
  const [before, { model }] = await resolveDefaults();
  if (before.model === model || findRecord(records, model)) return { choices };
  const record = findRecord(records, before.model) ?? firstRecord;
  return {
    choices: choices.with(records.indexOf(record), { model, effort: options.effort }),
    replacement: { model, record },
  };
}
