import { callSkill, replyWithText } from './model.ts';

export const DESCRIPTION = 'Merge, split and fill in PDF files';

export const createSkillFile = (description, extraFrontMatter = '') =>
  `---\ndescription: ${description}\n${extraFrontMatter}---\nThe real body.\n`;

/** Returns `count` distinct queries that should trigger. */
export const createPositiveQueries = (count) => Array.from({ length: count }, (_, index) => `merge scan ${index + 1}`);

/** Returns an eval set in which the queries that start with "merge" should trigger. */
export const labelQueries = (queries) => queries.map((query) => ({ query, should_trigger: query.startsWith('merge') }));

/** A script that passes every query of `labelQueries`. */
export const respondCorrectly = ({ query }) => (query.startsWith('merge') ? callSkill('pdf') : replyWithText('Done.'));

/** Returns `selectValue(lastRun, row)` for each row of an evaluation, by query. */
export const mapLastRuns = ({ results }, selectValue) =>
  Object.fromEntries(results.map((row) => [row.query, selectValue(row.run_details.at(-1), row)]));

export const getVerdicts = (evaluation) => mapLastRuns(evaluation, (_, row) => row.pass);
