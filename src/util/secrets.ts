import { rules } from '@secretlint/secretlint-rule-preset-recommend';
import type { Confidence } from './secrets/patterns.ts';
import { SECRET_PATTERNS } from './secrets/patterns.ts';
import { isPlaceholder } from './secrets/values.ts';

interface SecretSpan {
  start: number;
  end: number;
  kind: string;
}

export interface RedactionOptions {
  minConfidence?: Confidence;
  placeholder?: string;
}

export const SECRET_PLACEHOLDER = '[secret removed]';

/** The characters that a scan sees on each side of a window. Every secret with its context is much shorter. */
const WINDOW_OVERLAP = 16_384;
const WINDOW_LENGTH = 16 * WINDOW_OVERLAP;

const CONFIDENCE_RANKS: Record<Confidence, number> = { low: 0, medium: 1, high: 2 };
/** A `secretlint-disable` comment must not disable detection, and `SECRET_PATTERNS` rates the password of any URL. */
const SCANNER_RULES = rules.filter(({ meta }) => !/filter-comments|basicauth|connection-string/.test(meta.id));

/** Calls the rules directly: for plain text they are synchronous, but `lintSource` of `@secretlint/core` is not. */
function runSecretlintRules(text: string): SecretSpan[] {
  const spans: SecretSpan[] = [];
  for (const rule of SCANNER_RULES) {
    const context = {
      createTranslator: () => () => undefined,
      report({ range: [start, end] }: { range: [number, number] }) {
        if (!isPlaceholder(text.slice(start, end)))
          spans.push({ start, end, kind: rule.meta.id.replace(/.*-rule-/, '') });
      },
    };
    void rule.create?.(context as never, {}).file?.({ content: text, filePath: 'text', ext: '' } as never);
  }
  return spans;
}

function matchPatterns(text: string, minConfidence: Confidence): SecretSpan[] {
  const spans: SecretSpan[] = [];
  for (const { kind, regex, getConfidence } of SECRET_PATTERNS)
    for (const { groups, indices } of text.matchAll(regex)) {
      const [start = 0, end = 0] = indices?.groups?.value ?? [];
      const value = text.slice(start, end);
      const confidence = isPlaceholder(value) ? undefined : getConfidence({ ...groups, value });
      if (confidence && CONFIDENCE_RANKS[confidence] >= CONFIDENCE_RANKS[minConfidence])
        spans.push({ start, end, kind });
    }
  return spans;
}

/** Returns the spans sorted by offset, with overlapping spans merged. */
function findSecretSpans(text: string, minConfidence: Confidence): SecretSpan[] {
  // An escaped line break, as in JSON, would join its letter to the next word. The replacement has the same length.
  let plainText = text.replace(/\\[nr]/g, ' \n');
  // In a file, an ellipsis marks an example. In a query or a reply, it can follow a real secret or the start of one.
  if (minConfidence !== 'high') plainText = plainText.replace(/\.{3}|…/g, ({ length }) => ' '.repeat(length));
  const spans = [...runSecretlintRules(plainText), ...matchPatterns(plainText, minConfidence)].sort(
    (a, b) => a.start - b.start,
  );
  const mergedSpans: SecretSpan[] = [];
  for (const span of spans) {
    const previous = mergedSpans.at(-1);
    if (previous && span.start < previous.end) previous.end = Math.max(previous.end, span.end);
    else mergedSpans.push(span);
  }
  return mergedSpans;
}

/**
 * Compressed data, such as an image, matches a pattern like `pw=…` about once per megabyte. A key or password that is
 * stored in a binary file starts with text, and a text file in another encoding has no control characters.
 */
function isBinaryNoise(text: string, start: number): boolean {
  const context = text.slice(Math.max(0, start - 200), start + 200);
  const isBinary = context.includes('\uFFFD') && /(?!\s)\p{Cc}/u.test(context);
  return isBinary && /[^ -~]/.test(text.slice(start, start + 6));
}

/**
 * Returns the 1-based line and the kind of each key, token or password that has high confidence. `text` can be a
 * sequence of chunks, which is scanned in overlapping windows and never joined.
 */
export function findSecrets(text: string | Iterable<string>): { line: number; kind: string }[] {
  const secrets: { line: number; kind: string }[] = [];
  let window = '';
  /** The text before this index of `window` has been reported, and `line` is the line at the index. */
  let offset = 0;
  let line = 1;

  function advanceOffset(end: number): void {
    line += window.slice(offset, end).split('\n').length - 1;
    offset = end;
  }

  function scanWindow(end: number): void {
    for (const { start, kind } of findSecretSpans(window, 'high')) {
      if (start < offset || start >= end || isBinaryNoise(window, start)) continue;
      advanceOffset(start);
      secrets.push({ line, kind });
    }
  }

  for (const chunk of typeof text === 'string' ? [text] : text) {
    if (window.length >= WINDOW_LENGTH) {
      scanWindow(window.length - WINDOW_OVERLAP);
      advanceOffset(window.length - WINDOW_OVERLAP);
      window = window.slice(offset - WINDOW_OVERLAP);
      offset = WINDOW_OVERLAP;
    }
    window += chunk;
  }
  scanWindow(window.length);
  return secrets;
}

/** Replaces each key, token and password in `text` with `placeholder`. */
export function redactText(
  text: string,
  { minConfidence = 'medium', placeholder = SECRET_PLACEHOLDER }: RedactionOptions = {},
): string {
  let redactedText = '';
  let offset = 0;
  for (const { start, end } of findSecretSpans(text, minConfidence)) {
    redactedText += text.slice(offset, start) + placeholder;
    offset = end;
  }
  return redactedText + text.slice(offset);
}

/** Quotes user text for a message. Secrets are removed first, because a truncated or escaped one may not be detected. */
export function quoteRedactedText(text: string, maxLength: number): string {
  const redactedText = redactText(text);
  return JSON.stringify(redactedText.length > maxLength ? `${redactedText.slice(0, maxLength)}…` : redactedText);
}
