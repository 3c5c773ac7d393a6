import type { HostInspection } from '../../formats/host-inspection.ts';
import { getHostName } from '../../formats/hosts.ts';
import { formatCount } from '../../util/text/format.ts';
import { formatHostInspectionHeadline, listHostProblems } from '../messages/host-inspection.ts';
import { colors, formatColumns, formatField, formatUnwrappedField, joinLines } from './layout.ts';

const MAX_LISTED_SKILLS = 30;

/** In a long table, the skills without a problem are only counted. */
function formatEntryTable({ hosts }: HostInspection, verbose: boolean): string | false {
  const entries = hosts.flatMap((listing) => listing.entries);
  const names = [...new Set(entries.map(({ skill }) => skill))];
  const problemNames = new Set(entries.filter(({ problem }) => problem).map(({ skill }) => skill));
  const listedNames =
    verbose || names.length <= MAX_LISTED_SKILLS ? names : [...problemNames].slice(0, MAX_LISTED_SKILLS);
  const rows = listedNames.map((name) => [
    name,
    ...hosts.map((listing) =>
      (listing.entries.find(({ skill }) => skill === name)?.status ?? listing.status).replace('-', ' '),
    ),
  ]);
  const omittedCount = names.length - rows.length;
  return (
    names.length > 0 &&
    joinLines(
      rows.length > 0 && formatColumns(['Skill', ...hosts.map(getHostName)], rows),
      omittedCount > 0 && colors.dim(`${formatCount(omittedCount, 'skill')} not shown; --verbose lists them.`),
      '',
    )
  );
}

export function formatHostInspection(result: HostInspection, verbose: boolean): string {
  const groups = [...Map.groupBy(listHostProblems(result), ({ location }) => location)];
  const listedGroups = verbose ? groups : groups.slice(0, MAX_LISTED_SKILLS);
  const omittedCount = groups.length - listedGroups.length;
  const versions = result.hosts.flatMap((listing) =>
    listing.cli_version ? `${getHostName(listing)} ${listing.cli_version}` : [],
  );
  return joinLines(
    formatEntryTable(result, verbose),
    ...listedGroups.flatMap(([location, problems]) => [
      colors.bold(formatUnwrappedField('', location).trimStart()),
      ...problems.map(({ hostName, message }) => formatField(hostName, message)),
      '',
    ]),
    omittedCount > 0 && colors.dim(`${formatCount(omittedCount, 'more line')} to change; --verbose lists them.\n`),
    ...result.hosts.map(
      (listing) => listing.message && colors.yellow(formatField(getHostName(listing), listing.message)),
    ),
    ...result.notes.map((note) => formatField('Note', note)),
    versions.length > 0 && formatField('Hosts', versions.join(', ')),
    formatField('Result', formatHostInspectionHeadline(result)),
  );
}
