import { getHostId } from '../../formats/hosts.ts';
import type { TrendChange } from '../../formats/trends.ts';
import { formatCount, formatList } from '../../util/text/format.ts';
import type { Measurement } from './measurements.ts';

const HASH_LENGTH = 7;

/** The values of the flags that affect runs or verdicts. */
function getSettings({ stamp }: Measurement): Record<string, unknown> {
  return {
    effort: stamp.effort ?? 'default',
    'host-option': stamp.host_options?.join(',') ?? 'none',
    'runs-per-query': stamp.runs_per_query,
    'trigger-threshold': stamp.trigger_threshold,
    'max-turns': stamp.max_turns,
    'full-run': stamp.full_run,
    fixture: stamp.fixture !== null,
    installed: stamp.installed ?? false,
    hooks: stamp.hooks ?? false,
    instructions: stamp.instructions?.slice(0, HASH_LENGTH) ?? 'none',
    'hook-text': stamp.hook_text?.slice(0, HASH_LENGTH) ?? 'none',
    after: stamp.after?.hash.slice(0, HASH_LENGTH) ?? 'none',
  };
}

/** Describes the settings and the competitors of `measurement` that differ in `other`. */
function describeSettings(measurement: Measurement, other: Measurement): string {
  const otherSettings = getSettings(other);
  const differences = Object.entries(getSettings(measurement))
    .filter(([name, value]) => value !== otherSettings[name])
    .map(([name, value]) => `${name}=${value}`);
  const ownSkills = [...new Set(measurement.listedSkills).difference(new Set(other.listedSkills))];
  if (ownSkills.length > 0) differences.push(`with ${formatList(ownSkills.sort(), 3)}`);
  return differences.join(', ');
}

function describeModel({ stamp }: Measurement): string {
  return (!stamp.simulated && stamp.model) || stamp.requested_model;
}

const describeHost = ({ stamp }: Measurement) => `${getHostId(stamp)} ${stamp.cli_version}`;

const describeRows = ({ rowCount, rowHash }: Measurement) =>
  `${formatCount(rowCount, 'query')} (${rowHash.slice(0, HASH_LENGTH)})`;

export function listTrendChanges(previous: Measurement, current: Measurement): TrendChange[] {
  const changes: TrendChange[] = [
    { kind: 'description', before: previous.description, after: current.description },
    { kind: 'model', before: describeModel(previous), after: describeModel(current) },
    { kind: 'cli', before: describeHost(previous), after: describeHost(current) },
    { kind: 'eval-set', before: describeRows(previous), after: describeRows(current) },
    { kind: 'settings', before: describeSettings(previous, current), after: describeSettings(current, previous) },
  ];
  return changes.filter(({ before, after }) => before !== after);
}
