import type { CommandSummary } from '../../formats/command-summary.ts';
import { truncateAtWord } from '../../util/text/truncate.ts';

const MAX_BYTES = 8000;
/** These values are copied or opened, so a truncated one would be wrong. */
const VERBATIM_KEY = /(?:description|command|remedy|file|dir|report)$/;
const VERBATIM_LENGTH_FACTOR = 8;

interface Limits {
  itemCount: number;
  textLength: number;
}

/** Tried in order. */
const LIMITS: Limits[] = [
  { itemCount: 10, textLength: 400 },
  { itemCount: 7, textLength: 300 },
  { itemCount: 5, textLength: 300 },
  { itemCount: 3, textLength: 200 },
  { itemCount: 1, textLength: 200 },
  { itemCount: 1, textLength: 100 },
  { itemCount: 0, textLength: 100 },
];
/** Without `details`, these fit even if every character needs an escape sequence of 6 bytes. */
const MINIMUM_LIMITS: Limits = { itemCount: 0, textLength: 40 };

type SummaryContent = Omit<CommandSummary, 'omitted'>;

function applyLimits(content: SummaryContent, { itemCount, textLength }: Limits): CommandSummary {
  const omitted: CommandSummary['omitted'] = {};
  function countOmitted(path: string, count: number): undefined {
    if (count > 0) omitted[path] = (omitted[path] ?? 0) + count;
  }

  function limitValue(value: unknown, path: string): unknown {
    if (typeof value === 'string') {
      if (!VERBATIM_KEY.test(path)) return truncateAtWord(value, textLength);
      return value.length <= textLength * VERBATIM_LENGTH_FACTOR ? value : countOmitted(path, 1);
    }
    if (Array.isArray(value)) {
      countOmitted(path, value.length - itemCount);
      return value.slice(0, itemCount).map((item) => limitValue(item, path));
    }
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, limitValue(item, path ? `${path}.${key}` : key)]),
    );
  }

  return { ...(limitValue(content, '') as SummaryContent), omitted };
}

/** Shortens the lists and texts of `content` until the output of `serialize` is under `MAX_BYTES`. */
export function limitSummarySize(content: SummaryContent, serialize: (value: unknown) => string): CommandSummary {
  const fittingSummary = LIMITS.values()
    .map((limits) => applyLimits(content, limits))
    .find((summary) => Buffer.byteLength(serialize(summary)) < MAX_BYTES);
  if (fittingSummary) return fittingSummary;
  const summary = applyLimits({ ...content, details: {} }, MINIMUM_LIMITS);
  return { ...summary, omitted: { ...summary.omitted, details: Object.keys(content.details).length } };
}
