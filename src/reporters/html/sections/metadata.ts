import type { RunMetadata, UsageSummary } from '../../../formats/evaluation.ts';
import { formatHostModel, getHostName } from '../../../formats/hosts.ts';
import { formatCount, formatDuration, formatList, formatPercent } from '../../../util/text/format.ts';
import { formatCost, hasDistinctHosts } from '../../messages/evaluation.ts';
import type { MetadataGroup, Section } from '../views.ts';

const MAX_LISTED_COMPETITORS = 40;

/** Every simulated model responds with the same name, so the requested name identifies it. */
export function formatModelName({ host, model, requested_model, simulated }: RunMetadata): string {
  return formatHostModel(
    { host },
    simulated && requested_model !== model ? `${requested_model} (simulated)` : (model ?? requested_model),
  );
}

/** Names one of `evaluations`. The host is enough if each has its own. */
export function formatEvaluationName(stamp: RunMetadata, evaluations: { stamp: RunMetadata }[]): string {
  return hasDistinctHosts(evaluations) ? getHostName(stamp) : formatModelName(stamp);
}

export function buildUsageGroup(usage: UsageSummary, isSimulated: boolean, title = 'Usage'): MetadataGroup {
  const { runs, reused, errors, asks, seconds, tokens } = usage;
  const tokenCounts = Object.entries({
    input: tokens.input,
    output: tokens.output,
    'cache write': tokens.cache_write,
    'cache read': tokens.cache_read,
  }).flatMap(([kind, count]) => (count ? `${count.toLocaleString('en')} ${kind}` : []));
  return {
    title,
    rows: [
      ['Cost', `${formatCost(usage)}${isSimulated && !usage.cost_unreported ? ' (simulated)' : ''}`],
      ['Time', formatDuration(seconds)],
      [
        'Runs',
        `${formatCount(runs, 'new run')}, ${reused.toLocaleString('en')} cached, ${formatCount(errors, 'error')}`,
      ],
      ['Generation', asks > 0 ? `${formatCount(asks, 'request')} to the rewriter and other roles` : undefined],
      ['Tokens', tokenCounts.join(', ')],
    ],
  };
}

export function buildConfigurationGroup(metadata: RunMetadata, title = 'Configuration'): MetadataGroup {
  const {
    model,
    requested_model,
    simulated,
    competitors,
    max_turns,
    negative_max_turns = max_turns,
    full_run,
  } = metadata;
  const requestedSuffix = model === requested_model ? '' : ` (requested: ${requested_model})`;
  const competitorSuffix = competitors.length > 0 ? `, ${formatList(competitors, MAX_LISTED_COMPETITORS)}` : '';
  return {
    title,
    rows: [
      ['Model', simulated ? 'simulated' : `${model ?? 'no response'}${requestedSuffix}`],
      ['Host options', metadata.host_options?.join(', ')],
      ['Listing', metadata.descriptions_option && 'names only, without descriptions'],
      ['Workspace', metadata.workspace_reads === false ? 'not readable before the choice of a skill' : undefined],
      ['Effort', metadata.effort],
      ['Date', metadata.date.replace(/T(\d\d:\d\d)[:.\d]*Z$/, ' $1 UTC')],
      ['Competitors', `${getHostName(metadata)}'s bundled skills${competitorSuffix}`],
      ['Fixture', metadata.fixture ?? 'none (an empty directory)'],
      ['Instructions', metadata.instructions && 'added (--instructions)'],
      ['Hooks', metadata.hooks ? 'included (--hooks)' : undefined],
      ['Hook text', metadata.hook_text && 'included (--hook-text)'],
      ['After', metadata.after && formatCount(metadata.after.messages, 'earlier message')],
      [
        'Threshold',
        `hits in ${formatPercent(metadata.trigger_threshold)} of ${formatCount(metadata.runs_per_query, 'run')}`,
      ],
      [
        'Turn limit',
        `${max_turns} for a positive, ${negative_max_turns} for a negative${full_run ? ', with no early misses' : ''}`,
      ],
      ['Versions', `skill-trigger ${metadata.tool_version}, ${getHostName(metadata)} ${metadata.cli_version}`],
    ],
  };
}

export function buildMetadataSection(groups: MetadataGroup[]): Section {
  return { id: 'run-details', title: 'Run details', template: 'metadata', view: groups };
}
