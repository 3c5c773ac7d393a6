import type { HostInspection } from '../../formats/host-inspection.ts';
import { getHostName } from '../../formats/hosts.ts';
import { formatCount } from '../../util/text/format.ts';

export function formatHostInspectionHeadline({ hosts, summary }: HostInspection): string {
  const hostCount = hosts.filter(({ status }) => status === 'inspected').length;
  if (hostCount === 0) return 'No host was inspected.';
  return `${formatCount(summary.skills, 'skill')} on ${formatCount(hostCount, 'host')}, ${formatCount(summary.problems, 'problem')}.`;
}

export function listHostProblems({ hosts }: HostInspection) {
  return hosts.flatMap((listing) =>
    listing.entries.flatMap(({ skill, problem }) =>
      problem
        ? {
            skill,
            hostName: getHostName(listing),
            location: `${problem.file}:${problem.line}`,
            message: problem.message,
          }
        : [],
    ),
  );
}
