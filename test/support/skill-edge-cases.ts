import * as fc from 'fast-check';

export const formatSkillFile = (frontMatter, body = 'First line') => `---\n${frontMatter}\n---\n${body}\n`;
const formatDescriptionFile = (value) => formatSkillFile(`description: ${value}`);
const toCrlf = (text) => text.replaceAll('\n', '\r\n');

/** By directory name: the SKILL.md, its listed text in a project (`null` if unlisted), and the kind of its front-matter issue. */
export const EDGE_CASES = {
  plain: [formatDescriptionFile('Sorts mail'), 'Sorts mail'],
  bom: [`\ufeff${formatDescriptionFile('Sorts mail')}`, 'Sorts mail'],
  crlf: [toCrlf(formatDescriptionFile('>\n  Sorts\n  mail')), 'Sorts mail'],
  literal: [formatDescriptionFile('|\n  Sorts\n\n  mail'), 'Sorts mail'],
  'plain-lines': [formatDescriptionFile('Sorts\n  mail'), 'Sorts mail'],
  spaces: [formatDescriptionFile('"  Sorts   mail\\t now "'), 'Sorts   mail  now'],
  twice: [formatSkillFile('description: Old\ndescription: New'), 'New'],
  number: [formatDescriptionFile('1.50'), '1.5'],
  boolean: [formatDescriptionFile('False'), 'false'],
  date: [formatDescriptionFile('2024-01-01'), '2024-01-01'],
  anchor: [formatSkillFile('base: &base\n  description: Merged\n<<: *base'), 'Merged'],
  comma: [formatDescriptionFile(', and more'), ', and more'],
  markup: [formatDescriptionFile('Reads <b> & more'), 'Reads &lt;b&gt; & more'],
  placeholders: [formatDescriptionFile('Runs $ARGUMENTS and !`date`'), 'Runs $ARGUMENTS and !`date`'],
  invisible: [formatDescriptionFile('"a\\x01\\u200bb\\e[31mc\\ufe0fd\\u00a0日本😀"'), 'a bc d\u00a0日本😀'],
  joiners: [formatDescriptionFile('⚠\ufe0f 👨\u200d🔬 م\u200cی a\u200db'), '⚠\ufe0f 👨\u200d🔬 م\u200cی a b'],

  colon: [formatDescriptionFile('Use when: "asked" #1'), 'Use when: "asked" #1'],
  'colon-crlf': [toCrlf(formatDescriptionFile('Use when: asked')), 'Use when: asked'],
  'colon-hash-crlf': [toCrlf(formatDescriptionFile('Use when: asked #1')), 'First line', 'unparsed'],
  'colon-lines': [formatDescriptionFile('Use when: asked\n  twice'), 'First line', 'unparsed'],
  bold: [formatDescriptionFile('**Always** sort'), '**Always** sort'],
  tabs: [formatSkillFile('description: Sorts mail\nmetadata:\n\tteam: post'), 'Sorts mail'],
  'block-and-colon': [formatSkillFile('description: >\n  Sorts mail\nnote: a: b'), 'First line', 'unparsed'],
  'quote-then-more': [formatDescriptionFile('"Sorts" mail'), 'First line', 'unparsed'],
  'bad-escape': [formatDescriptionFile('"Matches \\d"'), 'First line', 'unparsed'],
  dashes: [formatSkillFile('description: Sorts --- mail\nwhen_to_use: Lost'), 'Sorts', 'unparsed'],
  'dashes-in-block': [formatDescriptionFile('|\n  Sorts\n  ---\n  mail'), 'Sorts', 'unparsed'],
  unclosed: ['---\ndescription: Sorts mail\n', '---', 'unparsed'],
  hash: [formatDescriptionFile('For ticket #12 only'), 'For ticket', 'cut-at-hash'],
  late: [`\n${formatDescriptionFile('Sorts mail')}`, '---', 'not-at-top'],

  list: [formatDescriptionFile('[a, b]'), 'First line', 'no-description'],
  blank: [formatDescriptionFile('" "'), 'First line', 'no-description'],
  heading: ['\n## Mail *sorter*\nMore', 'Mail *sorter*', 'no-description'],
  'long-line': ['x'.repeat(101), `${'x'.repeat(97)}...`, 'no-description'],
  'split-emoji': [`${'x'.repeat(96)}😀😀😀`, `${'x'.repeat(96)} ...`, 'no-description'],
  empty: ['', 'Skill', 'no-description'],

  when: [formatSkillFile('description: Sorts\nwhen_to_use: |\n  On request'), 'Sorts - On request '],
  'when-list': [formatSkillFile('description: Sorts\nwhen_to_use: [a, b]'), 'Sorts - a,b'],
  'when-only': [formatSkillFile('when_to_use: On request'), 'First line - On request', 'no-description'],
  renamed: [formatSkillFile('name: other\ndescription: Sorts'), 'Sorts'],
  titled: [formatSkillFile('name: Mail Sorter\ndescription: Sorts'), 'Sorts'],
  'v1.2': [formatDescriptionFile('Sorts'), 'Sorts'],
  skill: [formatDescriptionFile('Sorts'), 'Sorts'],
  manual: [formatSkillFile('description: Sorts\ndisable-model-invocation: "yes"'), null],
  'not-manual': [formatSkillFile('description: Sorts\ndisable-model-invocation: "false"'), 'Sorts'],
  paths: [formatSkillFile('description: Sorts\npaths: "*.eml, mail/**"'), null],
  'all-paths': [formatSkillFile('description: Sorts\npaths: ["**"]'), 'Sorts'],
};

const FRAGMENTS = [
  '---',
  '-',
  '\n',
  '\r\n',
  '\t',
  ' ',
  '"',
  "'",
  '\\',
  ' #',
  ': ',
  '[',
  '{',
  '>',
  '|',
  '&a',
  '*a',
  '$ARGUMENTS',
  '!`date`',
  'description: ',
  '\0',
  '\x07',
  '\x1b',
  '\x7f',
  '\x85',
  '\x9b',
  '\u2028',
  '\ufeff',
  '\ud800',
  '😀',
  '日本',
  'word',
];

/** Generates text from YAML syntax, control characters and placeholders. */
export const edgeCaseText = fc.string({
  unit: fc.oneof({ arbitrary: fc.constantFrom(...FRAGMENTS), weight: 4 }, fc.string({ maxLength: 3 })),
});
