import { DEFAULT_HOST_ID, getHostId } from '../../formats/hosts.ts';
import type { ShardableResult } from '../../formats/select.ts';
import { listEvaluations } from '../../formats/select.ts';
import type { SkippedResult, TrendSeries, Trends } from '../../formats/trends.ts';
import { compareText } from '../../util/collections.ts';
import { UserError } from '../../util/errors.ts';
import { resolveOptions } from '../../util/resolve-options.ts';
import { formatCount } from '../../util/text/format.ts';
import { suggestNearestName } from '../../util/text/suggest-name.ts';
import type { Measurement } from './measurements.ts';
import { listMeasurements } from './measurements.ts';
import type { ResultFile } from './merge-evaluations.ts';
import { mergeResults } from './merge-results.ts';
import type { TrendsOptions } from './options.ts';
import { TRENDS_OPTIONS } from './options.ts';
import type { ResultHistory, WholeResult } from './result-history.ts';
import { getResultId, readResultHistory } from './result-history.ts';
import { listTrendChanges } from './trend-changes.ts';

type Shard = ResultFile<ShardableResult>;

const getEvaluation = ({ result }: Shard) => listEvaluations(result)[0];

/** A command that was repeated without changes has the same `of` hash, so a repeated index starts a new group. */
function groupShards(shards: Shard[]): Shard[][] {
  const getIndex = (shard: Shard) => getEvaluation(shard)?.shard?.index;
  const sortedShards = shards.toSorted((a, b) =>
    compareText(getEvaluation(a)?.stamp.date ?? '', getEvaluation(b)?.stamp.date ?? ''),
  );
  const groupsByCommand = new Map<string, Shard[][]>();
  for (const shard of sortedShards) {
    const groups = groupsByCommand.getOrInsert(`${shard.result.format} ${getEvaluation(shard)?.shard?.of}`, []);
    const lastGroup = groups.at(-1);
    if (lastGroup?.every((other) => getIndex(other) !== getIndex(shard))) lastGroup.push(shard);
    else groups.push([shard]);
  }
  return [...groupsByCommand.values()].flat();
}

function listWholeResults({ wholeResults, shards }: ResultHistory): WholeResult[] {
  const resultsById = new Map(wholeResults);
  for (const group of groupShards(shards)) {
    const { file } = group[0] as Shard;
    try {
      const result = mergeResults(group);
      resultsById.getOrInsertComputed(getResultId(result), () => ({
        file,
        measurements: listMeasurements(file, result),
      }));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      resultsById.set(file, { file, measurements: { file, kind: 'partial', reason: error.message } });
    }
  }
  return [...resultsById.values()];
}

const getModel = ({ stamp }: Measurement) => stamp.requested_model;

/** A move to another model is a change within a series. Models that are measured in turn would make it oscillate. */
function hasAlternatingModels(measurements: Measurement[]): boolean {
  const models = measurements.map(getModel);
  const periodCount = models.filter((model, index) => model !== models[index - 1]).length;
  return periodCount > new Set(models).size || new Set(measurements.map(({ file }) => file)).size < models.length;
}

function createSeries(measurements: Measurement[], model?: string): TrendSeries {
  const [first] = measurements as [Measurement];
  const { host } = first.stamp;
  const points = measurements.map((measurement, index) => {
    const { file, stamp, summary } = measurement;
    const { date, commit, eval_set_hash, cli_version } = stamp;
    const changes = listTrendChanges(measurements[index - 1] ?? measurement, measurement);
    return { date, file, commit, eval_set_hash, model: getModel(measurement), cli_version, summary, changes };
  });
  return {
    skill: first.name,
    host: host === DEFAULT_HOST_ID ? undefined : host,
    model,
    simulated: first.stamp.simulated,
    points,
  };
}

function buildSeries(measurements: Measurement[]): TrendSeries[] {
  const sortedMeasurements = measurements.toSorted(
    (a, b) =>
      compareText(a.name, b.name) ||
      Number(a.stamp.simulated) - Number(b.stamp.simulated) ||
      compareText(a.stamp.date, b.stamp.date),
  );
  const groups = Map.groupBy(sortedMeasurements, ({ name, stamp }) => `${stamp.simulated} ${getHostId(stamp)} ${name}`);
  return [...groups.values()].flatMap((group) =>
    hasAlternatingModels(group)
      ? Array.from(Map.groupBy(group, getModel), ([model, modelGroup]) => createSeries(modelGroup, model))
      : createSeries(group),
  );
}

function describeSkippedResults(skipped: SkippedResult[]): string[] {
  const { unreadable, partial, 'other-command': otherCommands } = Object.groupBy(skipped, ({ kind }) => kind);
  return [
    unreadable && `Skipped ${formatCount(unreadable.length, 'unreadable file')}. The first is ${unreadable[0]?.reason}`,
    partial &&
      `Skipped ${formatCount(partial.length, 'partial result')}. The first is ${partial[0]?.file}: ${partial[0]?.reason}`,
    otherCommands &&
      `Skipped ${formatCount(otherCommands.length, 'result')} of commands other than run-eval and check.`,
  ].filter((note) => note !== undefined);
}

export function computeTrends(history: ResultHistory, skillName: string | undefined): Trends {
  const entries = listWholeResults(history).map(({ measurements }) => measurements);
  const skipped = [...history.unreadableFiles, ...entries.flatMap((entry) => (Array.isArray(entry) ? [] : entry))];
  const notes = describeSkippedResults(skipped);
  const allMeasurements = entries.flatMap((entry) => (Array.isArray(entry) ? entry : []));
  if (allMeasurements.length === 0)
    throw new UserError(
      [
        'There is no complete result of run-eval or check to draw trends from. Pass one result to render it.',
        ...notes,
      ].join(' '),
    );
  const measurements = allMeasurements.filter(({ name }) => name === (skillName ?? name));
  if (skillName !== undefined && measurements.length === 0) {
    const suggestion = suggestNearestName(skillName, [...new Set(allMeasurements.map(({ name }) => name))]);
    throw new UserError(`--skill-name: no result measures "${skillName}".${suggestion}`);
  }
  return {
    format: 'skill-trigger/trends',
    version: 1,
    result_count: new Set(measurements.map(({ file }) => file)).size,
    series: buildSeries(measurements),
    skipped,
    notes,
  };
}

export async function readTrends(userOptions: TrendsOptions = {}): Promise<Trends> {
  const { results = [], skillName, signal } = resolveOptions(TRENDS_OPTIONS, userOptions);
  signal?.throwIfAborted();
  if (results.length === 0) throw new UserError('Pass the results to read, such as { results: "reports" }.');
  return computeTrends(readResultHistory(results), skillName);
}
