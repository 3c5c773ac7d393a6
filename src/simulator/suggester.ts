import { extractContentWords } from '../util/text/words.ts';
import { readSection, readSectionRows } from './prompt-sections.ts';
import { extractStatements } from './statements.ts';

/** In each template, `#` is the placeholder for a topic. */
const PLAIN_REQUEST_TEMPLATE = 'Please help: #';
const REQUEST_TEMPLATES = [
  PLAIN_REQUEST_TEMPLATE,
  'Today I need this done: #',
  '#, can you do that for our team?',
  'quick one, #',
];
const UNRELATED_TEMPLATES = ['Where does the word "#" come from?', 'Write a limerick on #', 'Translate "#" to French'];

/** The optimizer rejects a description that shares a longer sequence of words with a query. */
const MAX_TOPIC_WORD_COUNT = 7;
const MAX_COMPETITOR_TOPIC_LENGTH = 120;
const MAX_KEYWORD_COUNT = 50;

/** Returns every combination of a template and a topic, ordered so that consecutive queries differ in both. */
function fillTemplates(templates: string[], topics: string[]): string[] {
  const shortTopics = topics.map((topic) => topic.split(' ').slice(0, MAX_TOPIC_WORD_COUNT).join(' '));
  return templates.flatMap((_, offset) =>
    shortTopics.map((topic, index) => templates[(offset + index) % templates.length]?.replace('#', () => topic) ?? ''),
  );
}

/** Inserts statements of the skill and of its competitors into fixed templates. The queries are not realistic. */
export function simulateSuggestions(prompt: string) {
  const { inScope, outOfScope } = extractStatements(readSection(prompt, 'skill'));
  const topics = inScope.length > 0 ? inScope : [readSection(prompt, 'description')];
  const keywords = [...new Set(extractContentWords(topics.join(' ')))].slice(0, MAX_KEYWORD_COUNT);
  const competitors = readSectionRows<{ name: string; description: string }>(prompt, 'competitors');
  const existingQueries = new Set(readSectionRows<string>(prompt, 'existing'));
  const createRows = (queries: string[], should_trigger: boolean, why: string, belongs_to?: string) =>
    queries.filter((query) => !existingQueries.has(query)).map((query) => ({ query, should_trigger, belongs_to, why }));
  return {
    queries: [
      ...createRows(fillTemplates(REQUEST_TEMPLATES, topics), true, 'a statement of the skill'),
      ...competitors.flatMap(({ name, description }) => {
        const queries = fillTemplates([PLAIN_REQUEST_TEMPLATE], [description.slice(0, MAX_COMPETITOR_TOPIC_LENGTH)]);
        return createRows(queries, false, `the description of ${name}`, name);
      }),
      ...createRows(fillTemplates([PLAIN_REQUEST_TEMPLATE], outOfScope), false, 'the skill rules it out'),
      ...createRows(fillTemplates(UNRELATED_TEMPLATES, keywords), false, 'only a shared word'),
    ],
  };
}
