import type { MetadataRow, Section } from '../views.ts';

const COMMON_TERMS: MetadataRow[] = [
  ['Run', 'One request to the model with one query. Each query gets several runs.'],
  ['Hit, miss', 'A run is a hit if the skill triggered in it, and a miss if it did not.'],
  ['Correct run', 'A hit on a query that should trigger, or a miss on a query that should not.'],
  ['Verdict', 'Whether a query passed, from its rate of hits. An error or a limit can leave a query without one.'],
  ['Competitor', 'Another skill that the model could choose. Bundled skills are those that come with the host.'],
  ['Fixture', 'The directory whose files the model could read during a run.'],
  ['95% interval', 'The range in which the score on similar queries probably lies. More queries narrow it.'],
];

const LOOP_TERMS: MetadataRow[] = [
  ['Training', 'The queries whose failures the rewriter sees.'],
  ['Held-out', 'The queries that are hidden from the rewriter. They show whether a description generalizes.'],
  ['Candidate', 'A proposed description. It is dropped as soon as it can no longer beat the best one.'],
  ['Confirmation', 'New runs of the original and the best description, made after the selection.'],
];

export function buildGlossarySection(isLoop: boolean): Section {
  return { id: 'terms', title: 'Terms', template: 'glossary', view: [...COMMON_TERMS, ...(isLoop ? LOOP_TERMS : [])] };
}
