// Each skill has its own block in the instruction file, so that a loop on one skill keeps the rules of the others.
import type { RuleLine } from '../../../formats/routing-rule.ts';
import { formatRuleLines } from '../../../formats/routing-rule.ts';
import { UserError } from '../../../util/errors.ts';
import { getLineNumber } from '../../../util/text/format.ts';

export interface RuleBlock {
  /** The offsets of the first marker and of the end of the second, without its line break. */
  start: number;
  end: number;
  /** The text between the markers. */
  text: string;
}

const formatMarker = (kind: 'begin' | 'end', skill: string) =>
  `<!-- skill-trigger routing rule: ${kind} ${encodeURIComponent(skill).replaceAll('%3A', ':')} -->`;

/** Throws a `UserError` with a line number if the markers of `skill` are not exactly one pair. */
export function findRuleBlock(source: string, skill: string): RuleBlock | undefined {
  const [beginMarker, endMarker] = [formatMarker('begin', skill), formatMarker('end', skill)];
  const pattern = `(?<=^\ufeff?[ \\t]*)(?:${RegExp.escape(beginMarker)}|${RegExp.escape(endMarker)})(?=[ \\t]*$)`;
  const [begin, end, surplus] = source.matchAll(new RegExp(pattern, 'gm'));
  if (!begin) return undefined;
  if (begin[0] !== beginMarker || end?.[0] !== endMarker || surplus)
    throw new UserError(
      `line ${getLineNumber(source, (surplus ?? begin).index)}: the routing rule of ${skill} needs exactly one begin marker and one end marker, in that order. Correct or delete the markers.`,
    );
  const text = source.slice(begin.index + beginMarker.length, end.index);
  return { start: begin.index, end: end.index + endMarker.length, text: text.replaceAll('\r\n', '\n').trim() };
}

export function removeRuleBlocks(source: string, skills: string[]): string {
  return skills.reduce((text, skill) => {
    const block = findRuleBlock(text, skill);
    return block ? text.slice(0, block.start) + text.slice(block.end).replace(/^\r?\n/, '') : text;
  }, source);
}

/** Replaces or appends the block of each skill in `lines`. Preserves every other character. */
export function setRuleBlocks(source: string, lines: RuleLine[]): string {
  const lineEnding = /\r?\n/.exec(source)?.[0] ?? '\n';
  return Map.groupBy(lines, ({ skill }) => skill)
    .entries()
    .reduce((text, [skill, skillLines]) => {
      const newBlock = [formatMarker('begin', skill), formatRuleLines(skillLines), formatMarker('end', skill)]
        .join('\n')
        .replaceAll('\n', lineEnding);
      const block = findRuleBlock(text, skill);
      if (block) return text.slice(0, block.start) + newBlock + text.slice(block.end);
      const lineBreakCount = /^\ufeff?$|\n\r?\n$/.test(text) ? 0 : text.endsWith('\n') ? 1 : 2;
      return text + lineEnding.repeat(lineBreakCount) + newBlock + lineEnding;
    }, source);
}
