import type { BaselineRecord } from '../../formats/baseline.ts';
import { findFileChanges, listProjectChanges } from './changes.ts';
import type { CheckContext } from './check-context.ts';
import { findChanges } from './entries.ts';
import type { ModelSelection } from './model-choices.ts';
import { findRecord } from './model-choices.ts';
import type { ProjectState } from './project-state.ts';

/** What the checks of all models share. */
export interface Comparison extends CheckContext {
  state: ProjectState;
  replacement?: ModelSelection['replacement'];
}

/** Returns the record to compare `model` with. Without `--update`, a model that has none uses the first. */
export function selectRecord({ options, records, replacement }: Comparison, model: string): BaselineRecord | undefined {
  const ownRecord = replacement?.model === model ? replacement.record : findRecord(records, model);
  return ownRecord ?? (options.update ? undefined : records[0]);
}

export function diffState({ input, options, state }: Comparison, record: BaselineRecord) {
  const fileChanges = findFileChanges(record.project, state);
  const changes = findChanges(record, input.selection);
  return { fileChanges, changes, project_changes: listProjectChanges(record, state, fileChanges, options) };
}
