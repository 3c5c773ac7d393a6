import type { Omission } from '../formats/omission.ts';
import type { RoutingSettings } from '../formats/routing-settings.ts';
import type { FindingLocation } from '../skills/findings.ts';
import type { LoadedSkill, LoadResult, SkillFile, SkillInventory } from '../skills/inventory.ts';
import type { ListingEntry } from '../skills/listing-entry.ts';
import type { ListingIssue } from '../skills/listing-issues.ts';
import type { Skill } from '../skills/skill.ts';
import type { Hook } from './hook.ts';
import type { InstalledConfiguration } from './installed-configuration.ts';
import type { ProjectLocation } from './project-location.ts';
import type { FixtureSnapshot } from './run-spec.ts';

/** Reads the user's configuration of a host as plain data. No method needs a login or consumes tokens. */
export interface HostConfiguration {
  /** The front-matter keys that the host reads in addition to those of the Agent Skills specification. */
  readonly frontMatterKeys: readonly string[];
  readonly remedies: HostRemedies;
  /** Returns the directory of the skills that the host loads in every project. It may not exist. */
  getPersonalSkillsDirectory(): string;
  /** Whether the host would load a skill that is a direct child of `directory`, which must be absolute. */
  isSkillSearchDirectory(directory: string): boolean;
  /** Returns what the host loads when it is started in `workingDirectory`. */
  readUserConfiguration(workingDirectory: string): SkillInventory;
  /** Reads what `--installed` adds, other than skills and settings. */
  readInstalledConfiguration(request: InstalledRequest): InstalledConfiguration;
  /** Returns the user's and the project's settings that shape a request, lowest precedence first. */
  readRoutingSettings(project?: ProjectLocation): RoutingSettings[];
  /** Returns the hooks of the user, the project and the plugins that can affect a run. Runs none of them. */
  readHooks(request: HookRequest): Hook[];
  /** Returns the overrides that take effect, by listed name. */
  readSkillOverrides(workingDirectory?: string): ReadonlyMap<string, SkillOverride>;
  /** Returns what the host loads in the project, and a run does not. */
  listOmissions(request: OmissionRequest): Omission[];
  /** Returns the host's own counters by listed name. They include conversations that left no transcript. */
  readUsageCounts(): ReadonlyMap<string, SkillUsageCount>;
  /** Parses the files and sorts them by the host's precedence. A target that cannot be loaded becomes a finding. */
  loadSkillFiles(skillFiles: SkillFile[]): LoadResult;
  /** Records the listing of a private copy of the skills. The host process never receives the original paths. */
  captureListing(request: ListingRequest): Promise<ListingCapture>;
}

export interface HookRequest {
  project?: ProjectLocation;
  /** The hooks of their plugins are included, in addition to those of the enabled plugins. */
  skills: Skill[];
  /** The value of `AgentHost.managedSettings`. Defaults to the managed settings that are stored on disk. */
  managedSettings?: Record<string, unknown>;
}

export interface InstalledRequest {
  project?: ProjectLocation;
  fixture?: FixtureSnapshot;
  managedSettings?: Record<string, unknown>;
}

/** Changes to the user's configuration, in the host's own syntax. They are shown to the user, and never applied. */
export interface HostRemedies {
  /** Returns the one setting that multiplies the listing's budget by `factor`, with the file that it belongs in. */
  scaleListingBudget(routingSettings: RoutingSettings[], factor: number): RoutingSettings;
  /** Returns the `SkillOverride` entry that lists the skill with its description. */
  formatListingOverride(skillName: string): string;
  getPluginDisableCommand(pluginName: string): string[];
}

export interface OmissionRequest {
  /** Set by `--hooks`. */
  hooks?: Hook[];
  installed?: InstalledConfiguration;
  project?: ProjectLocation;
  fixture?: FixtureSnapshot;
  /** The skills and commands that the runs include. */
  skills: Skill[];
}

/** A setting that changes how one skill is listed. */
export interface SkillOverride {
  /** The name and the value of the setting in the host's own syntax, for messages. */
  settingName: string;
  value: unknown;
  /** Whether the setting removes the description from the skill's entry. */
  isNameOnly: boolean;
  location: FindingLocation;
}

export interface SkillUsageCount {
  useCount: number;
  /** Milliseconds since the epoch, or 0 if unknown. */
  lastUsedTime: number;
}

export interface ListingRequest {
  /** A path, or a name to look up on PATH. */
  executable: string;
  model?: string;
  signal: AbortSignal;
  /** In order of precedence, as `loadSkillFiles` returns them. */
  skills: LoadedSkill[];
  /** The project whose settings apply in addition to the user's. */
  projectDirectory?: string;
  /** Applies the usage counts that decide which descriptions a full listing keeps. */
  appliesUserState: boolean;
}

export interface ListingCapture {
  hostVersion: string;
  /** The model name with aliases resolved. */
  model: string;
  entries: ListingEntry[];
  /** The listing and the command names of the host when no skill is installed. */
  builtinEntries: ListingEntry[];
  builtinCommands: string[];
  /** The maximum length of the listing in characters, or null if the host does not report it. */
  budget: number | null;
  /** The budget that the same settings give a model with a context window of 200,000 tokens. */
  smallContext?: { budget: number; model: string };
  /** The length of the listing before truncation. Set only when it exceeds `budget`. */
  requiredLength?: number;
}

/** Returns the location and the message of the override that causes `issue`, if one does. */
export function explainByOverride(
  { kind, key }: ListingIssue,
  skill: Skill,
  overrides: ReadonlyMap<string, SkillOverride> | undefined,
): { location: FindingLocation; message: string } | undefined {
  const override = skill.plugin ? undefined : overrides?.get(skill.listedName);
  const isHidden = kind === 'hidden' && key === 'name';
  if (!override || !(isHidden || (kind === 'bare-name' && override.isNameOnly))) return undefined;
  const effect = isHidden ? 'hides the skill from the model' : "lists only the skill's name";
  return {
    location: override.location,
    message: `${override.settingName} has ${JSON.stringify(override.value)} here, which ${effect}. Remove that line if the skill should trigger.`,
  };
}

/**
 * Returns the skills and commands that the host loads in `workingDirectory`, followed by `additionalSkills`. Of several
 * with the same listed name, only the one with the highest precedence is included.
 */
export function listInstalledSkills(
  configuration: HostConfiguration,
  workingDirectory: string,
  additionalSkills: Skill[] = [],
): Skill[] {
  const { skills } = configuration.loadSkillFiles(configuration.readUserConfiguration(workingDirectory).skillFiles);
  const skillsByName = new Map<string, Skill>();
  for (const skill of [...skills.map(({ skill }) => skill), ...additionalSkills])
    skillsByName.getOrInsert(skill.listedName, skill);
  return [...skillsByName.values()];
}
