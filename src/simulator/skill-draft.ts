import { extractContentWords } from '../util/text/words.ts';
import { readSectionRows } from './prompt-sections.ts';

const MAX_DESCRIPTION_WORD_COUNT = 12;
const MAX_NAME_WORD_COUNT = 3;

/** Describes a skill with the words that occur in at least half of the tasks, and lists the steps of the last task. */
export function simulateSkillDraft(prompt: string) {
  const tasks = readSectionRows<{ prompt: string; steps: string[] }>(prompt, 'episodes');
  const wordLists = tasks.map((task) => extractContentWords(task.prompt));
  const isCommonWord = (word: string) => wordLists.filter((words) => words.includes(word)).length * 2 >= tasks.length;
  const commonWords = [...new Set(wordLists.flat())].filter(isCommonWord).slice(0, MAX_DESCRIPTION_WORD_COUNT);
  const stepLines = tasks.at(-1)?.steps.map((step) => `    ${step.split('\n')[0]}`) ?? [];
  return {
    worth_keeping: commonWords.length > 0,
    why: `the prompts have ${commonWords.length} words in common`,
    name: commonWords.slice(0, MAX_NAME_WORD_COUNT).join('-'),
    description: `Use when asked to ${commonWords.join(' ')}.`,
    body: [`- ${commonWords.join(' ')}`, '', ...stepLines].join('\n'),
  };
}
