import { DEFAULT_HOST_ID, HOST_IDS } from '../formats/hosts.ts';
import type { ProgressEvent } from '../runner/progress.ts';
import type { OptionValues, WithDefaults } from '../util/options.ts';
import { defineOptions, omitOptions } from '../util/options.ts';

/** The options of the API that have no flag. */
export interface ExecutionHooks<Event = ProgressEvent> {
  /** Terminates all processes, removes the workspace, and rejects with the reason of the signal. */
  signal?: AbortSignal;
  onProgress?: (event: Event) => void;
}

const DEFAULT_MAX_COST_USD = 10;

/** How to reach the model, when a run ends, and what may be spent. */
export const SESSION_OPTIONS = {
  ...defineOptions('Model', {
    model: {
      type: 'string',
      description: 'The model to measure',
      defaultDescription: 'your setting in the host',
      replayed: true,
      foundConfig: 'baseline',
    },
    effort: {
      type: 'string',
      description: 'The effort level, such as low or high',
      defaultDescription: 'your setting in the host',
      replayed: true,
      foundConfig: 'baseline',
    },
    claudePath: {
      type: 'string',
      description: 'The Claude Code executable',
      default: 'claude',
      path: 'executable',
      grantsPermission: true,
      replayed: true,
    },
    projectSettings: {
      type: 'boolean',
      description: "Use the endpoint and login that the project's .claude settings files set, and run their helpers",
      grantsPermission: true,
      replayed: true,
    },
    offline: {
      type: 'boolean',
      description: 'Use a simulated model, to try the tool without a login or cost',
      replayed: true,
    },
    seed: { type: 'integer', description: 'The random seed', default: 42, replayed: true, foundConfig: 'baseline' },
  }),
  ...defineOptions('Sampling', {
    maxTurns: {
      type: 'integer',
      description: 'The number of turns after which a run is a miss',
      defaultDescription: '15 for a positive, 4 for a negative, 50 with --full-run',
      range: { min: 1, max: 100 },
      replayed: true,
      foundConfig: 'baseline',
    },
    fullRun: {
      type: 'boolean',
      description: 'Run to the end, with edits applied to a private copy of the workspace',
      replayed: true,
      foundConfig: 'baseline',
    },
  }),
  ...defineOptions('Limits', {
    maxCostUsd: {
      type: 'number',
      description: 'Stop at this cost; the same command resumes',
      default: DEFAULT_MAX_COST_USD,
      range: { above: 0 },
      foundConfig: 'allowed',
      foundConfigRange: { above: 0, max: DEFAULT_MAX_COST_USD },
    },
    maxRuns: {
      type: 'integer',
      description: 'Stop after this many runs; the same command resumes',
      range: { min: 0, max: 1e9 },
      foundConfig: 'allowed',
    },
    ignoreLimitWarning: { type: 'boolean', description: 'Continue when your subscription is near its usage limit' },
    numWorkers: {
      type: 'integer',
      description: 'The maximum number of concurrent runs',
      defaultDescription: 'adaptive',
      range: { min: 1, max: 256 },
      foundConfig: 'allowed',
    },
    timeout: {
      type: 'number',
      description: 'Seconds without output after which a run is an error',
      default: 120,
      range: { above: 0, max: 86_400 },
      foundConfig: 'allowed',
    },
    cacheDir: {
      type: 'string',
      description: 'The directory of the run cache',
      defaultDescription: 'your cache directory',
      path: true,
    },
    fresh: { type: 'boolean', description: 'Ignore cached runs', foundConfig: 'allowed' },
  }),
};

/** Which agent CLI is measured. */
export const HOST_OPTIONS = defineOptions('Model', {
  host: {
    type: 'string',
    description: `The agent CLI to measure: ${HOST_IDS.join(', ')}`,
    defaultDescription: DEFAULT_HOST_ID,
    replayed: true,
    foundConfig: 'baseline',
  },
  hostPath: {
    type: 'string',
    description: "The host's executable; with several hosts, HOST=PATH",
    repeatable: true,
    path: 'executable',
    grantsPermission: true,
    replayed: true,
  },
  hostOption: {
    type: 'string',
    description: 'NAME=VALUE: a setting of the host that changes its listing',
    repeatable: true,
    replayed: true,
  },
});

/** Replaces `HOST_OPTIONS` in a command that measures several hosts. */
export const HOSTS_OPTIONS = defineOptions('Model', {
  hosts: {
    ...HOST_OPTIONS.host,
    description: `${HOST_OPTIONS.host.description}, or all; repeat it for several`,
    repeatable: true,
    flagName: 'host',
  },
  ...omitOptions(HOST_OPTIONS, 'host'),
});

export type HostOptions = OptionValues<typeof HOST_OPTIONS>;
export type SessionOptions = OptionValues<typeof SESSION_OPTIONS> & ExecutionHooks;
export type ResolvedSessionOptions = WithDefaults<SessionOptions, typeof SESSION_OPTIONS> &
  HostOptions &
  EnvironmentOptions & {
    /** Set by the command line if `fixture` comes from a config file that was only found. */
    hasFoundFixture?: boolean;
    /** Lets the positives of the only skill fail without a run if the host does not list it, as in a collection. */
    allowsUnlistedSkill?: boolean;
  };

/** Replaces `model` in a command that measures several models. */
export const MODELS_OPTIONS = defineOptions('Model', {
  models: {
    ...SESSION_OPTIONS.model,
    description: 'The model to measure; repeat it for several. With several hosts, HOST=MODEL',
    repeatable: true,
    flagName: 'model',
  },
});

/** For a command that records the listing and makes no runs. */
export const LISTING_OPTIONS = defineOptions('Model', {
  model: { ...SESSION_OPTIONS.model, description: 'The model, which determines the size limit of the listing' },
  claudePath: SESSION_OPTIONS.claudePath,
});

/** The skills under test, their queries, their competitors and the fixture. */
export const SKILL_SELECTION_OPTIONS = defineOptions('Input', {
  skillPath: {
    type: 'string',
    description: 'A skill directory, a SKILL.md, a plugin, a marketplace, or a directory of skills',
    default: '.',
    path: true,
    replayed: true,
    foundConfig: 'input',
  },
  evalSet: {
    type: 'string',
    description: "Labeled queries in JSON, JSON Lines, YAML or CSV; {skill} stands for each skill's directory name",
    defaultDescription: 'the one next to the skill',
    repeatable: true,
    path: true,
    foundConfig: 'input',
  },
  only: {
    type: 'string',
    description: 'Select only these skills or plugins, separated by commas; the others remain competitors',
    repeatable: true,
    replayed: true,
    foundConfig: 'input',
  },
  skip: {
    type: 'string',
    description: 'Select all but these skills or plugins, which remain competitors',
    repeatable: true,
    replayed: true,
    foundConfig: 'input',
  },
  description: { type: 'string', description: 'Use this instead of the description in SKILL.md', replayed: true },
  with: {
    type: 'string',
    description: 'Additional competitor skills',
    repeatable: true,
    path: true,
    replayed: true,
    foundConfig: 'input',
  },
  fixture: {
    type: 'string',
    description: 'A directory whose files the model may read',
    defaultDescription: 'the project of a project skill',
    path: true,
    replayed: true,
    foundConfig: 'input',
  },
  alone: {
    type: 'boolean',
    description: 'Exclude the sibling skills and the project files',
    replayed: true,
    foundConfig: 'input',
  },
});

/** What a run has besides its skills, its fixture and its query. */
export const ENVIRONMENT_OPTIONS = defineOptions('Input', {
  installed: {
    type: 'boolean',
    description: 'Add your skills, plugins, agents and instruction files; the skill can then be a name',
    replayed: true,
  },
  hooks: {
    type: 'boolean',
    description: 'Run your personal, project and plugin hooks, with your rights',
    grantsPermission: true,
    replayed: true,
  },
  instructions: {
    type: 'string',
    description: "A file whose text is added to the project's instructions, such as CLAUDE.md, in the runs",
    path: true,
    replayed: true,
  },
  hookText: {
    type: 'string',
    description: 'A file whose text is shown as the output of a prompt hook; nothing runs',
    path: true,
    replayed: true,
  },
  after: {
    type: 'string',
    description: 'Earlier messages before every query: a message list or a Claude Code transcript',
    path: true,
    replayed: true,
  },
});

export type EnvironmentOptions = OptionValues<typeof ENVIRONMENT_OPTIONS>;
export type SkillSelectionOptions = OptionValues<typeof SKILL_SELECTION_OPTIONS>;
export type ResolvedSkillSelectionOptions = WithDefaults<SkillSelectionOptions, typeof SKILL_SELECTION_OPTIONS>;

/** Replaces `skillPath` in a command that requires exactly one skill. */
export const SINGLE_SKILL_OPTIONS = defineOptions('Input', {
  skillPath: { ...SKILL_SELECTION_OPTIONS.skillPath, description: 'A skill directory or its SKILL.md' },
});

export const SHARD_OPTIONS = defineOptions('Input', {
  shard: { type: 'string', description: 'Measure one shard of the queries, such as 2/4; report merges the shards' },
});

/** How the runs of a query determine its verdict. */
export const SAMPLING_OPTIONS = defineOptions('Sampling', {
  runsPerQuery: {
    type: 'integer',
    description: 'The maximum number of runs of each query',
    default: 3,
    range: { min: 1, max: 1000 },
    foundConfig: 'baseline',
  },
  triggerThreshold: {
    type: 'number',
    description: 'The trigger rate at which a query counts as triggering',
    default: 0.5,
    range: { above: 0, max: 1 },
    foundConfig: 'baseline',
  },
  allRuns: {
    type: 'boolean',
    description: 'Also make the runs that can no longer change a verdict',
    foundConfig: 'allowed',
  },
});

export type SamplingOptions = OptionValues<typeof SAMPLING_OPTIONS>;

export const TRANSCRIPT_OPTIONS = defineOptions('Input', {
  transcripts: {
    type: 'string',
    description: 'A Claude Code transcript, or a directory of them',
    defaultDescription: '~/.claude/projects',
    path: true,
  },
  stateDir: {
    type: 'string',
    description: 'The directory of the state files',
    defaultDescription: 'your data directory',
    path: true,
  },
});

export type TranscriptOptions = OptionValues<typeof TRANSCRIPT_OPTIONS> & ExecutionHooks;

export const RESULTS_DIRECTORY_OPTIONS = defineOptions('Output', {
  resultsDir: {
    type: 'string',
    description: 'The parent of the results directory that each command creates',
    default: 'reports',
    path: true,
  },
});

/** Shared by `suggest` and `forge`. */
export const SUGGESTION_COUNT_OPTIONS = defineOptions('Behavior', {
  positives: {
    type: 'integer',
    description: 'The number of generated queries that should trigger',
    default: 10,
    range: { min: 0, max: 50 },
    foundConfig: 'allowed',
  },
  negatives: {
    type: 'integer',
    description: 'The number of generated near misses that should not trigger',
    default: 10,
    range: { min: 0, max: 50 },
    foundConfig: 'allowed',
  },
});

/** Shared by `run-loop` and `forge`. */
export const REWRITE_OPTIONS = {
  ...defineOptions('Behavior', {
    maxIterations: {
      type: 'integer',
      description: 'The maximum number of optimizer iterations; the first measures the original',
      default: 5,
      range: { min: 1, max: 100 },
      foundConfig: 'allowed',
    },
  }),
  ...defineOptions('Model', {
    rewriteModel: {
      type: 'string',
      description: 'The model that writes, rewrites and reviews',
      defaultDescription: '--model',
      foundConfig: 'allowed',
    },
  }),
};

/** Shared by `pack` and `forge`. */
export const PACKAGING_OPTIONS = {
  ...defineOptions('Sampling', {
    runsPerCase: {
      type: 'integer',
      description: 'The number of runs of each quality case',
      defaultDescription: "the case's runs, or 3",
      range: { min: 1, max: 50 },
      foundConfig: 'allowed',
    },
  }),
  ...defineOptions('Model', {
    judgeModel: {
      type: 'string',
      description: 'The model of llm graders',
      defaultDescription: 'that of claude plugin eval',
      foundConfig: 'allowed',
    },
  }),
  ...defineOptions('Permissions', {
    force: {
      type: 'boolean',
      description: 'Replace a ZIP file that has the same version and other content',
      grantsPermission: true,
    },
    allowFailedPackage: {
      type: 'boolean',
      description: 'For debugging: write the ZIP file of a skill that failed, marked FAILED',
      grantsPermission: true,
    },
  }),
  ...defineOptions('Output', {
    outDir: {
      type: 'string',
      description: 'The directory for the ZIP file',
      defaultDescription: 'the results directory',
      path: true,
    },
  }),
  ...RESULTS_DIRECTORY_OPTIONS,
};
