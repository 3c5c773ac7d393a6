import type { InspectedSkill, InspectFinding, Inspection, ListingShare } from '../../formats/inspect.ts';
import { formatCount, formatPercent } from '../../util/text/format.ts';
import { toSingleLine } from '../../util/text/sanitize.ts';
import { colors, formatField, formatUnwrappedField, joinLines, LABEL_WIDTH, truncateToWidth } from './layout.ts';

/** With more skills than this, the entries are truncated to one table row each. */
const MAX_FULL_ENTRIES = 3;
/** With more skills than this, the table has only the `LARGEST_SKILL_COUNT` largest entries. */
const MAX_TABLE_ROWS = 30;
const LARGEST_SKILL_COUNT = 12;
const MAX_NAME_WIDTH = 36;
const BUDGET_BAR_WIDTH = 30;

const SEVERITY_STYLES = {
  problem: { label: 'Problem', colorize: colors.red, maxLocationCount: 10 },
  advice: { label: 'Advice', colorize: colors.yellow, maxLocationCount: 5 },
};

const FINDING_TITLES: Record<InspectFinding['kind'], string> = {
  unparsed: 'Front matter not parsed',
  'not-at-top': 'Front matter not at the top',
  'no-description': 'No description',
  'cut-at-hash': 'Truncated at " #"',
  'too-long': 'Too long',
  'bare-name': 'Listed without its description',
  shadowed: 'Shadowed',
  hidden: 'Hidden',
  misnamed: 'Misnamed',
  'too-deep': 'Nested too deeply',
  unreadable: 'Cannot be loaded',
  'look-alike-key': 'Misspelled key',
  spec: 'Agent Skills spec',
  'one-class': 'Eval set with one class',
  'too-few': 'Eval set too small',
  'near-duplicates': 'Near-duplicate queries',
  'eval-set': 'Eval set',
  'no-queries': 'No queries',
  'similar-descriptions': 'Similar descriptions',
  'small-context': 'Over the budget of a 200k model',
};

const formatNumber = (value: number) => value.toLocaleString('en');

export function formatBudgetShare({ share }: Pick<ListingShare, 'share'>): string {
  return share === null ? '' : `${(share * 100).toFixed(1)}%`;
}

function formatFullEntry(skill: InspectedSkill): string {
  const budgetShare = skill.share === null ? '' : `, ${formatBudgetShare(skill)} of the budget`;
  return joinLines(
    formatField('Skill', `${skill.name} (${skill.file})`),
    formatField('Model sees', skill.entry ?? 'nothing'),
    skill.entry !== null && formatField('Size', formatCount(skill.characters, 'character') + budgetShare),
  );
}

function formatEntryTable({ skills, findings }: Inspection): string {
  const filesWithProblems = new Set(findings.filter(({ severity }) => severity === 'problem').map(({ file }) => file));
  const listedSkills =
    skills.length > MAX_TABLE_ROWS
      ? skills.toSorted((a, b) => b.characters - a.characters).slice(0, LARGEST_SKILL_COUNT)
      : skills;
  const nameWidth = Math.min(MAX_NAME_WIDTH, Math.max(5, ...listedSkills.map(({ name }) => name.length)));
  const formatRow = (marker: string, name: string, characters: string, share: string, description: string) => {
    const truncatedName = name.length > nameWidth ? `${name.slice(0, nameWidth - 1)}…` : name;
    return `${marker} ${truncatedName.padEnd(nameWidth)} ${characters.padStart(6)} ${share.padStart(6)}  ${description}`;
  };
  return joinLines(
    colors.dim(formatRow(' ', 'Skill', 'Chars', 'Budget', 'The model sees')),
    ...listedSkills.map((skill) => {
      const description = skill.entry?.replace(/^.*?(: |$)/, '');
      return formatRow(
        filesWithProblems.has(skill.file) || !description ? colors.red('✗') : ' ',
        toSingleLine(skill.name),
        formatNumber(skill.characters),
        formatBudgetShare(skill),
        description
          ? truncateToWidth(description, nameWidth + 18)
          : colors.red(description === '' ? '(only its name)' : '(nothing)'),
      );
    }),
    listedSkills.length < skills.length &&
      colors.dim(
        `  The ${listedSkills.length} largest of ${formatNumber(skills.length)}; --verbose shows every entry in full.`,
      ),
  );
}

/** Equal for messages that differ only in numbers and in the name of their skill. */
function getMessageTemplate({ message, skill }: InspectFinding): string {
  return (skill ? message.replaceAll(` ${skill}`, ' ') : message)
    .replace(/\d[\d,]*/g, '0')
    .replace(/\bquery\b/g, 'queries');
}

/** Formats the locations of findings that have one template, and the message of the first. */
function formatRepeatedFinding(findings: InspectFinding[], maxLocationCount: number): string {
  const { message } = findings[0] as InspectFinding;
  const omittedCount = findings.length - maxLocationCount;
  const isShared = findings.every((finding) => finding.message === message);
  return joinLines(
    ...findings
      .slice(0, maxLocationCount)
      .map(({ file, line }) => ' '.repeat(LABEL_WIDTH) + colors.cyan(`${toSingleLine(file)}:${line}`)),
    omittedCount > 0 && colors.dim(formatField('', `and ${formatNumber(omittedCount)} more; --verbose shows all`)),
    formatField('', isShared ? message : `In the first: ${message}`),
  );
}

/** Formats the findings of one kind. Repeated advice is printed once, below its locations. */
function formatFindingGroup(findings: InspectFinding[], verbose: boolean): string {
  const { kind, severity } = findings[0] as InspectFinding;
  const { label, colorize, maxLocationCount } = SEVERITY_STYLES[severity];
  const maxCount = verbose ? Infinity : maxLocationCount;
  const groups = [
    ...Map.groupBy(findings, (finding) => (verbose ? finding.message : getMessageTemplate(finding))).values(),
  ];
  const omittedCount = groups.slice(maxCount).flat().length;
  const countSuffix = findings.length > 1 ? ` (${formatNumber(findings.length)})` : '';
  return joinLines(
    colorize(label.padEnd(LABEL_WIDTH)) + colors.bold(FINDING_TITLES[kind]) + countSuffix,
    ...groups.slice(0, maxCount).map((group) => formatRepeatedFinding(group, maxCount)),
    omittedCount > 0 && colors.dim(formatField('', `and ${formatNumber(omittedCount)} more; --verbose shows all`)),
  );
}

function formatBudgetUsage({ characters, budget }: Inspection['listing']): string {
  if (!budget) return formatCount(characters, 'character');
  const ratio = Math.min(1, characters / budget);
  const bar = '█'.repeat(Math.round(BUDGET_BAR_WIDTH * ratio)).padEnd(BUDGET_BAR_WIDTH, '░');
  return `${bar} ${formatNumber(characters)} of ${formatNumber(budget)} characters (${formatPercent(ratio)})`;
}

function formatListing({ listing, skills, others, stamp }: Inspection): string {
  const { budget, needed } = listing;
  const { skill = [], command = [], bundled = [] } = Object.groupBy(others, ({ source }) => source);
  const entriesByNoun: Record<string, ListingShare[]> = {
    skill: skills.filter(({ entry }) => entry !== null),
    'other skill': skill,
    command,
    'bundled skill': bundled,
  };
  const subtotals = Object.entries(entriesByNoun)
    .filter(([, entries]) => entries.length > 0)
    .map(([noun, entries]) => {
      const characterCount = entries.reduce((sum, { characters }) => sum + characters, 0);
      return `${formatNumber(characterCount)} for ${formatCount(entries.length, noun)}`;
    });
  return joinLines(
    formatField('Listing', formatBudgetUsage(listing)),
    subtotals.length > 0 && formatField('', subtotals.join(', ')),
    !!budget &&
      needed > budget &&
      colors.red(
        formatField(
          '',
          `The full listing needs ${formatNumber(needed)} characters, ${formatNumber(needed - budget)} over the budget.`,
        ),
      ),
    formatField(
      'Model',
      `${stamp.model}, on Claude Code ${stamp.cli_version}. The budget depends on the model; see --model.`,
    ),
  );
}

/** Problems and the summary are printed last, so that they remain visible after long output has scrolled. */
export function formatInspection(inspection: Inspection, verbose: boolean): string {
  const { skills, findings, summary, notes } = inspection;
  const { advice = [], problem = [] } = Object.groupBy(findings, ({ severity }) => severity);
  const findingGroups = [...Map.groupBy([...advice, ...problem], ({ kind }) => kind).values()];
  const problemSummary =
    summary.problems > 0 ? colors.red(formatCount(summary.problems, 'problem')) : colors.green('no problems');
  const adviceSummary = summary.advice > 0 ? `, ${formatCount(summary.advice, 'recommendation')}` : '';
  return [
    ...(verbose || skills.length <= MAX_FULL_ENTRIES ? skills.map(formatFullEntry) : [formatEntryTable(inspection)]),
    ...findingGroups.map((group) => formatFindingGroup(group, verbose)),
    joinLines(
      ...notes.map((note) => colors.yellow(formatField('Note', note))),
      formatListing(inspection),
      `${formatField('Inspected', `${formatCount(summary.skills, 'skill')}:`)} ${problemSummary}${adviceSummary}`,
      !!inspection.next_command && formatUnwrappedField('Next', inspection.next_command),
    ),
  ].join('\n\n');
}
