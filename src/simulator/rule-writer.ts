import { extractContentWords, extractStems } from '../util/text/words.ts';
import { readSectionRows } from './prompt-sections.ts';
import { extractStatements } from './statements.ts';

interface SkillRow {
  name: string;
  description: string;
  body: string;
}

interface TrainingRow {
  /** Absent if the prompt has one skill. */
  skill?: string;
  query: string;
  should_trigger: boolean;
}

/** Each further proposal lists this many more terms. */
const TERM_COUNT_STEP = 7;
const MAX_TERM_COUNT = 21;

const extractRowStems = (rows: TrainingRow[]) => extractStems(rows.map(({ query }) => query).join(' '));

/** Returns one word of `text` for each stem that is not in `excludedStems`. Those in `preferredStems` come first. */
function selectTerms(text: string, preferredStems: Set<string>, excludedStems: Set<string>): string[] {
  const wordsByStem = Map.groupBy(extractContentWords(text), (word) => [...extractStems(word)].join());
  return [...wordsByStem]
    .filter(([stem]) => !excludedStems.has(stem))
    .sort(([a], [b]) => Number(preferredStems.has(b)) - Number(preferredStems.has(a)))
    .map(([, [word = '']]) => word);
}

function writeLines({ name, description, body }: SkillRow, rows: TrainingRow[], termCount: number) {
  const { positives = [], negatives = [] } = Object.groupBy(
    rows.filter(({ skill = name }) => skill === name),
    (row) => (row.should_trigger ? 'positives' : 'negatives'),
  );
  const [positiveStems, negativeStems] = [extractRowStems(positives), extractRowStems(negatives)];
  const { inScope, outOfScope } = extractStatements(body);
  const [summary, ...exclusions] = description.split(/\bNot for\b/);
  const [includedText, excludedText] = [[summary, ...inScope].join(' '), [...exclusions, ...outOfScope].join(' ')];
  const termsByPrefix = {
    Use: selectTerms(includedText, positiveStems, negativeStems.union(extractStems(excludedText))),
    'Do not use': selectTerms(excludedText, negativeStems, positiveStems.union(extractStems(includedText))),
  };
  return Object.entries(termsByPrefix)
    .filter(([, terms]) => terms.length > 0)
    .map(([prefix, terms]) => ({
      skill: name,
      text: `${prefix} the ${name} skill for: ${terms.slice(0, termCount).join(', ')}.`,
    }));
}

/** Builds rules from the words of each skill that occur in no training query of the opposite label. */
export function simulateRuleWriter(prompt: string) {
  const skills = readSectionRows<SkillRow>(prompt, 'skills');
  const rows = ['failed', 'passed'].flatMap((tagName) => readSectionRows<TrainingRow>(prompt, tagName));
  const ruleCount = Number(/^Write (\d+) rule/m.exec(prompt)?.[1] ?? 1);
  return {
    routing_rules: Array.from({ length: ruleCount }, (_, index) => ({
      lines: skills.flatMap((skill) =>
        writeLines(skill, rows, Math.min(MAX_TERM_COUNT, TERM_COUNT_STEP * (index + 1))),
      ),
    })),
  };
}
