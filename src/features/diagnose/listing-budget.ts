import { join } from 'node:path';
import type { DiagnosisCause } from '../../formats/diagnosis.ts';
import type { RoutingSettings } from '../../formats/routing-settings.ts';
import type { EnvironmentSpec } from '../../runner/run-spec.ts';
import { toHomePath } from '../../util/home-path.ts';
import { toDisplayPath } from '../../util/paths.ts';
import { formatCount } from '../../util/text/format.ts';
import type { ListingContext } from './listing-causes.ts';
import { isOverridden, listIssues } from './listing-causes.ts';
import type { Part } from './parts.ts';

/** The listing's budget removes or truncates the description of the skill under test. */
export interface BudgetOverflow {
  /** Without this, the rest of the description may be enough, so runs must confirm `cause`. */
  isNameOnly: boolean;
  cause: DiagnosisCause;
  /** Removing it raises the budget. Absent if no setting lists the whole description. */
  part?: Part;
}

const BUDGET_FACTORS = [2, 3, 5, 10, 20];

function addSettings(spec: EnvironmentSpec, settings: RoutingSettings): EnvironmentSpec {
  return { ...spec, routingSettings: [...(spec.routingSettings ?? []), settings] };
}

/** Raises the budget until a preflight shows the whole description. */
async function findSufficientBudget({ session, configuration, skill, environment: { spec } }: ListingContext) {
  for (const factor of BUDGET_FACTORS) {
    const settings = configuration.remedies.scaleListingBudget(spec.routingSettings ?? [], factor);
    const environment = await session.host.prepareEnvironment(addSettings(spec, settings));
    if (!listIssues(skill, environment).some(({ isOverBudget }) => isOverBudget)) return settings;
  }
  return undefined;
}

function createRemedy({ project }: EnvironmentSpec, settings: RoutingSettings | undefined) {
  if (!settings)
    return {
      action: 'Shorten or remove other skills. This lists the size of each entry:',
      remedy: 'skill-trigger inspect --installed',
    };
  const file = settings.scope === 'personal' ? settings.file : join(project?.rootDirectory ?? '', settings.file);
  return {
    action: `Set this in ${toHomePath(file)}. The whole description is then listed, and every request is longer:`,
    remedy: JSON.stringify(settings.values, null, 1).slice(2, -2).replace(/\s+/g, ' ').trim(),
  };
}

/** Consumes no tokens. */
export async function findBudgetOverflow(context: ListingContext): Promise<BudgetOverflow | undefined> {
  const { skill, environment } = context;
  const issue = listIssues(skill, environment).find(({ isOverBudget }) => isOverBudget);
  if (!issue || isOverridden(context, issue)) return undefined;
  const { listing } = environment.preflight;
  const isNameOnly = issue.kind === 'bare-name';
  const listedText = listing.find(({ name }) => name === skill.listedName)?.text;
  const effect = isNameOnly
    ? `the model sees only the name of ${skill.listedName}`
    : `the description of ${skill.listedName} is cut to "${listedText}"`;
  const settings = await findSufficientBudget(context);
  const kind = 'listing-budget';
  return {
    isNameOnly,
    cause: {
      kind,
      name: skill.listedName,
      file: toDisplayPath(skill.file),
      explanation: `The listing of ${formatCount(listing.length, 'skill')} is over its budget, so ${effect}.`,
      queries: [],
      ...createRemedy(environment.spec, settings),
    },
    part: settings && {
      kind,
      noun: 'listing budget',
      name: 'the listing budget',
      remove: (spec) => addSettings(spec, settings),
    },
  };
}
