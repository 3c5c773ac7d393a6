export function formatCount(count: number, noun: string, plural = noun.replace(/y$/, 'ie').concat('s')): string {
  return `${count.toLocaleString('en')} ${count === 1 ? noun : plural}`;
}

/** Returns 0% and 100% only for exactly 0 and 1. */
export function formatPercent(value: number | null): string {
  if (value === null) return 'n/a';
  return `${value > 0 && value < 1 ? Math.min(99, Math.max(1, Math.round(value * 100))) : value * 100}%`;
}

export function formatInterval(interval: readonly [number, number] | null): string {
  return interval ? `${formatPercent(interval[0]).slice(0, -1)}–${formatPercent(interval[1])}` : '';
}

export function formatUsd(amount: number): string {
  return amount > 0 && amount < 0.01 ? `$${amount.toFixed(3)}` : `$${amount.toFixed(2)}`;
}

export function formatDuration(seconds: number): string {
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  return seconds < 120 ? `${Math.round(seconds)} s` : `${Math.round(seconds / 60)} min`;
}

/** Joins the first `maxCount` names, and adds the number of omitted names. */
export function formatList(names: string[], maxCount = 8, separator = ', '): string {
  const list = names.slice(0, maxCount).join(separator);
  return names.length > maxCount ? `${list} and ${names.length - maxCount} more` : list;
}

/** Returns the 1-based number of the line that contains `offset`. */
export function getLineNumber(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}

export const SIMULATED_NOTICE =
  'Simulated: a word-matching model responded, so this says nothing about how a real model routes.';
