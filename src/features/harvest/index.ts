export { harvestQueries } from './harvest-queries.ts';
export { harvestSkills } from './harvest-skills.ts';
export type { HarvestQueriesOptions, HarvestSkillsOptions } from './options.ts';
export { planSkillHarvest } from './plan-harvest.ts';
export { getDefaultProposalFile, listProposals, removeProposals } from './proposals.ts';
