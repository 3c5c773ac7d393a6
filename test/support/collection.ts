import { callSkill, getListedText, replyWithText } from './model.ts';

export const createCommentedSkillFile = (description) =>
  `---\n# A comment.\ndescription: ${description}\n---\nDo it.\n`;

/** A script that calls the first skill whose listed description contains the first word of the query. */
export function routeByFirstWord(context) {
  const [firstWord] = context.query.split(' ');
  const hasFirstWord = (name) => getListedText(context, name).split(' ').includes(firstWord);
  const name = context.turn === 1 && ['docs', 'pdf', 'sheets'].find(hasFirstWord);
  return name ? callSkill(name) : replyWithText('Done.');
}

export const COLLECTION_FILES = {
  'skills/docs/SKILL.md': createCommentedSkillFile('draft letters'),
  'skills/pdf/SKILL.md': createCommentedSkillFile('merge scans'),
  'skills/sheets/SKILL.md': createCommentedSkillFile('chart tables'),
};

export const ROUTING_ROWS = [
  { query: 'merge these', expected_skill: 'pdf' },
  { query: 'chart this', expected_skill: 'sheets' },
  { query: 'cook dinner', expected_skill: null },
];
