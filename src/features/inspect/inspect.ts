import { setImmediate } from 'node:timers/promises';
import { DEFAULT_HOST_ID } from '../../formats/hosts.ts';
import type { InspectFinding, Inspection } from '../../formats/inspect.ts';
import { requireService } from '../../runner/host.ts';
import { type SelectedHost, selectHosts } from '../../session/host-selection.ts';
import { createSkillPredicate, type SkillFilter } from '../../session/skill-filter.ts';
import type { LoadResult, SkillInventory } from '../../skills/inventory.ts';
import { identifySkillSource } from '../../skills/read-skill.ts';
import { compareText } from '../../util/collections.ts';
import { toDisplayPath } from '../../util/paths.ts';
import { awaitAll } from '../../util/promises.ts';
import { resolveOptions } from '../../util/resolve-options.ts';
import { VERSION } from '../../util/version.ts';
import { checkListing } from './check-listing.ts';
import { checkSimilarDescriptions, checkSmallContext } from './collection-advice.ts';
import { checkEvalSets } from './eval-set-advice.ts';
import { locateEvalSets, selectNextCommand } from './eval-set-coverage.ts';
import { checkFrontMatterKeys } from './front-matter-advice.ts';
import { summarizeListing } from './listing-summary.ts';
import { INSPECT_OPTIONS, type InspectOptions } from './options.ts';
import { buildPathInventory, findTargetProject } from './path-inventory.ts';

/** A plugin in `pathInventory` replaces its installed copy. */
function mergeInventories(pathInventory?: SkillInventory, installedInventory?: SkillInventory): SkillInventory {
  const pathFiles = pathInventory?.skillFiles ?? [];
  const replacedPlugins = new Set(pathFiles.flatMap(({ source }) => source.plugin?.name ?? []));
  const installedFiles = (installedInventory?.skillFiles ?? []).filter(
    ({ source }) => !(source.plugin && replacedPlugins.has(source.plugin.name)),
  );
  return {
    skillFiles: [...installedFiles, ...pathFiles],
    findings: [installedInventory, pathInventory].flatMap((inventory) => inventory?.findings ?? []),
    notes: installedInventory?.notes ?? [],
  };
}

/** Turns the targets that `filter` excludes into competitors, and omits their findings. Adds the findings of `inventory`. */
function applyFilter({ skills, findings }: LoadResult, inventory: SkillInventory, filter: SkillFilter): LoadResult {
  const skillsByFile = new Map(skills.map(({ skill }) => [skill.file, skill]));
  const targets = inventory.skillFiles
    .filter(({ isTarget }) => isTarget)
    .map(({ source }) => skillsByFile.get(source.file) ?? identifySkillSource(source));
  const isSelected = createSkillPredicate(targets, filter);
  const excludedFiles = new Set(targets.filter((skill) => !isSelected(skill)).map(({ file }) => toDisplayPath(file)));
  return {
    skills: skills.map((loaded) => ({ ...loaded, isTarget: loaded.isTarget && isSelected(loaded.skill) })),
    findings: [...(filter.only?.length ? [] : inventory.findings), ...findings].filter(
      ({ file }) => !excludedFiles.has(file),
    ),
  };
}

/** Removes duplicates, and sorts problems before advice, then by file and line. */
function normalizeFindings(findings: InspectFinding[]): InspectFinding[] {
  const distinctFindings = new Map(findings.map((finding) => [JSON.stringify(finding), finding]));
  return [...distinctFindings.values()].sort(
    (a, b) => compareText(b.severity, a.severity) || compareText(a.file, b.file) || a.line - b.line,
  );
}

/** Returns each skill's entry in the listing, and the problems with it. Needs no login and consumes no tokens. */
export async function inspect(options: InspectOptions = {}): Promise<Inspection> {
  const resolvedOptions = resolveOptions(INSPECT_OPTIONS, options);
  const { skillPath, model, installed = false, signal } = resolvedOptions;
  signal?.throwIfAborted();
  const [{ adapter, executable }] = (await selectHosts([DEFAULT_HOST_ID], resolvedOptions)) as [SelectedHost];
  const configuration = requireService(adapter, adapter.configuration, 'inspecting skills');

  const usesPath = !installed || options.skillPath !== undefined;
  const pathInventory = usesPath
    ? buildPathInventory(skillPath, configuration.getPersonalSkillsDirectory())
    : undefined;
  const userConfiguration = installed ? configuration.readUserConfiguration(process.cwd()) : undefined;
  const inventory = mergeInventories(pathInventory, userConfiguration);
  const { skills, findings: loadFindings } = applyFilter(
    configuration.loadSkillFiles(inventory.skillFiles),
    inventory,
    options,
  );
  const targets = skills.filter(({ isTarget }) => isTarget);
  const targetSkills = targets.map(({ skill }) => skill);
  const pathFiles = new Set(pathInventory?.skillFiles.flatMap(({ source, isTarget }) => (isTarget ? source.file : [])));
  const evalSets = locateEvalSets(
    targetSkills,
    targetSkills.filter(({ file }) => pathFiles.has(file)),
    resolvedOptions,
  );

  const projectDirectory = installed ? process.cwd() : pathInventory && findTargetProject(pathInventory);
  const host = { name: adapter.displayName, frontMatterKeys: configuration.frontMatterKeys };
  const [capture, advice] = await awaitAll([
    configuration.captureListing({
      skills,
      projectDirectory,
      appliesUserState: installed,
      executable,
      model,
      signal: signal ?? new AbortController().signal,
    }),
    // The static checks are deferred so that they run while the host starts.
    setImmediate().then(() => [
      ...targetSkills.flatMap((skill) => checkFrontMatterKeys(skill, host)),
      ...checkEvalSets(targetSkills, evalSets),
      ...checkSimilarDescriptions(skills),
    ]),
  ]).finally(() => signal?.throwIfAborted());

  const { entryBySkill, findings: listingFindings } = checkListing(skills, {
    capture,
    overrides: configuration.readSkillOverrides(projectDirectory),
    hostName: adapter.displayName,
  });
  const listingSummary = summarizeListing(targets, entryBySkill, capture);
  advice.push(...checkSmallContext(targetSkills, capture, listingSummary.listing));
  const findings = normalizeFindings([...loadFindings, ...listingFindings, ...advice]);
  const problemCount = findings.filter(({ severity }) => severity === 'problem').length;
  return {
    format: 'skill-trigger/inspect',
    version: 1,
    installed,
    ...listingSummary,
    findings,
    summary: { skills: targets.length, problems: problemCount, advice: findings.length - problemCount },
    notes: inventory.notes,
    next_command: selectNextCommand(evalSets, resolvedOptions),
    stamp: {
      tool_version: VERSION,
      cli_version: capture.hostVersion,
      model: capture.model,
      date: new Date().toISOString(),
    },
  };
}
