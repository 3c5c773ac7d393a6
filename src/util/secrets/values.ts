/** Predicates that classify a value by its own text. `patterns.ts` supplies the context. */

const MIN_ENTROPY_BITS = 2.5;
const MAX_WORD_RATIO = 0.7;

const TEMPLATE_SYNTAX =
  /^(?:[<{[]|\$[a-z_]+$|\$[A-Z_][A-Z\d_]*\b|\$env:|\$\d$|%\w+%|%[s(]|\\\$)|[$#]\{|\$\(|\{\{|<[\w -]+>|\.{3}|…|\*{3}|•{3}/;
const PLACEHOLDER_WORD =
  /example|placeholder|(?<![a-z])(?:your|dummy|fake|sample|mock|insert|replace|todo)(?![a-z])|^your|redacted|change[_-]?(?:me|this|it)|[_-]here$|x{5}|0{8}/i;
/** Only a short value, because a long one can be a real key that happens to start like this. */
const SEQUENCE = /^(?!.{24})(?:\w{1,8}[_-]){0,3}(?:abc123|abcdef|123456|a1b2c3d4)/i;
const GENERIC_PASSWORD =
  /^(?:my|test(?:ing)?|new|old|wrong|valid|secure|strong|hashed|dev|db|app|user|admin|root|postgres|pass(?:word|wd)?|secret|token|key|[\d\W_])+$/i;
const CODE_REFERENCE =
  /^[A-Za-z_$][\w$]*(?:(?:\??\.#?|::|->)[A-Za-z_$][\w$]*)*(?:[([<].*)?[!?]?$|^(?:[.~]{0,2}\/|[a-z][\w+]*:\/\/|arn:)/;
const DIGEST_OR_UUID = /^(?:[\da-f]{7,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|sha\d+[:-].*|0x[\da-f]{40})$/i;
/** A lower-case, capitalized or upper-case word. */
const WORD = /[A-Z]?[a-z]{3,}|(?<![A-Za-z\d])(?:[A-Z]{2,}|[a-z]{2}|v?\d{1,4})(?![A-Za-z\d])/g;

export const isPlaceholder = (value: string) => TEMPLATE_SYNTAX.test(value) || PLACEHOLDER_WORD.test(value);

export const isDigestOrUuid = (value: string) => DIGEST_OR_UUID.test(value);

/** Returns the Shannon entropy in bits per character. */
function computeEntropy(value: string): number {
  const groups = [...Map.groupBy(value, (character) => character).values()];
  return groups.reduce((sum, { length }) => sum - (length / value.length) * Math.log2(length / value.length), 0);
}

function isPronounceable(word: string): boolean {
  return word.length <= 4 || (word.length <= 16 && !/[^aeiouy]{5}/i.test(word));
}

/** Whether `value` consists mostly of words, as names and paths do. Their entropy is as high as that of short tokens. */
function consistsOfWords(value: string): boolean {
  const wordCharacterCount = (value.match(WORD) ?? []).filter(isPronounceable).join('').length;
  return wordCharacterCount > MAX_WORD_RATIO * value.replace(/[\W_]/g, '').length;
}

/** Whether `value` looks like the output of a random generator. */
export function isRandomValue(value: string, minLength: number): boolean {
  return (
    value.length >= minLength &&
    /[a-z]/i.test(value) &&
    !SEQUENCE.test(value) &&
    computeEntropy(value) >= MIN_ENTROPY_BITS &&
    !consistsOfWords(value)
  );
}

/** Whether an unquoted `value` is an expression, a path or a URL. A single name with a digit can be a password. */
export function isCodeReference(value: string): boolean {
  return (
    CODE_REFERENCE.test(value) && !/^\w*\d\w*[!?]?$/.test(value) && !isRandomValue(value.replace(/[([<].*/, ''), 12)
  );
}

/** Whether `value` could be a password that a person chose, as opposed to a word or a value from a tutorial. */
export function isPlausiblePassword(value: string): boolean {
  if (value.length < 7 || GENERIC_PASSWORD.test(value) || SEQUENCE.test(value) || /^[A-Z]+(?:_[A-Z\d]+)+$/.test(value))
    return false;
  const isPassphrase =
    /^[a-z]{3,}(?:[ -][a-z]{3,}){3,}$/.test(value) && !/pass|secret|\b(?:the|for|must)\b/.test(value);
  return isPassphrase || (!/\s/.test(value) && (/[\d!@#$%^&*]/.test(value) || isRandomValue(value, 10)));
}
