import { isCodeReference, isDigestOrUuid, isPlausiblePassword, isRandomValue } from './values.ts';

/**
 * - `high`: certain enough to refuse a file.
 * - `medium`: also weak passwords and looser contexts. For redaction, where a false positive costs little.
 * - `low`: also opaque values without any context, including hashes and ids.
 */
export type Confidence = 'high' | 'medium' | 'low';

type MatchGroups = { value: string } & Partial<Record<'name' | 'quote' | 'gap', string>>;

export interface SecretPattern {
  kind: string;
  /** The group `value` is the secret. Quantifiers before it are bounded, so that matching takes linear time. */
  regex: RegExp;
  /** Returns undefined if the match is not a secret. */
  getConfidence(groups: MatchGroups): Confidence | undefined;
}

const { raw } = String;

const PASSWORD_NAME =
  '(?:pass(?:wor[dt]|wd|phrase|code)|(?<![a-z])(?:pass|pwd?)|(?<=db|user|admin|ssh|smtp)(?:pass|pwd))';
const TOKEN_NAME =
  '(?:key|token|secret|credentials?|creds|auth|authorization|signature|(?<![a-z])(?:pat|sig|sid|salt|session)|sess(?:ion)?_?id)';
const NAME_SUFFIX = raw`(?:[_-](?:base|data|value|prod\w{0,6}|live|stag\w{1,3}|dev|test|old|new))?_?\d?`;
/** The names of keys and tokens that grant no access. */
const PUBLIC_NAME =
  /(?:pub(?:lic|lishable)?|cache|idempotency|foreign|sort|partition|page|next|continuation|sync|project|issue|object|file|row|component|site|host|sha\d*)[_ -]?(?:key|token)/i;
const IDENTIFIER_NAME =
  /^(?:v|list)$|ids?$|hash|sha|digest|sum$|integrity|etag|nonce|cursor|commit|rev|address|doc|sheet|file|folder|price|https?$/i;
const QUOTE = raw`\\?["'\x60]`;
/** Also matches the type in `name: string = value`, an XML tag and the attributes `key="name" value=`. */
const ASSIGNMENT = raw`(?:${QUOTE})?\]?\*{0,2}(?:(?:: ?str(?:ing)?)?[ \t]{0,20}(?::=|=>|[:=：])\*{0,2}[ \t]{0,20}|>|,?\s{1,20}"?value"?[=:] ?|(?<=["']), ?(?=["']))`;
/** A quoted value ends at its closing quote, and any other value at white space, without trailing punctuation. */
const VALUE = raw`(?<quote>${QUOTE})?(?<value>(?<=["'\x60])[^\n"'\x60]{1,500}?(?=\k<quote>)(?=${QUOTE})|[^\s"'\x60]{0,500}?[^\s"'\x60,;.)}\\](?=[,;.)}\\]*(?:[\s"'\x60]|$)|</|[&;]\w+=))`;
const TOKEN = raw`(?<value>[\w+/~-][\w+/.~%:|-]{6,}[\w+/]=*)(?![\w+/=(…-]|\.[\w.])`;

function definePattern(kind: string, source: string, flags: string, getConfidence: SecretPattern['getConfidence']) {
  return { kind, regex: new RegExp(source, `dg${flags}`), getConfidence };
}

function defineFormat(kind: string, { source, flags }: RegExp, confidence: Confidence = 'high'): SecretPattern {
  return definePattern(kind, `(?<value>${source})`, flags, () => confidence);
}

/** For a position that can only hold a password. */
function ratePassword({ value }: MatchGroups): Confidence | undefined {
  if (isPlausiblePassword(value)) return 'high';
  return value.length >= 4 && !/^(?:pass(?:word)?|secret|token)$/i.test(value) ? 'medium' : undefined;
}

function rateAssignedPassword(groups: MatchGroups): Confidence | undefined {
  const { value, quote, name = '' } = groups;
  if (quote || !isCodeReference(value)) return /^[.~]{0,2}\/[a-z]/.test(value) ? undefined : ratePassword(groups);
  // In `PGPASSWORD=word` and `password=word`, a single word is the password. In prose it is the start of a sentence.
  return /^\w+$/.test(value) && /=$|^[A-Z_]+:/.test(name) ? ratePassword(groups) : undefined;
}

function rateToken({ value, name = '' }: MatchGroups): Confidence | undefined {
  if (PUBLIC_NAME.test(name) || /^0x[\da-f]{40}$|^sha\d+[:-]|^pk_/i.test(value) || isCodeReference(value))
    return undefined;
  const isAmbiguousName = /^(?:key\d?|session|sig|signature|salt)$|session_?id/i.test(name);
  if (isAmbiguousName && isDigestOrUuid(value)) return undefined;
  if (isRandomValue(value, 12)) return isAmbiguousName ? 'medium' : 'high';
  return !isAmbiguousName && /\d/.test(value) && /[a-z]/i.test(value) ? 'medium' : undefined;
}

/** A long random value is suspect under any name, unless the name or the value is that of a hash or an id. */
function rateUnnamedToken({ value, name = '' }: MatchGroups): Confidence | undefined {
  const isIdentifier = IDENTIFIER_NAME.test(name) || PUBLIC_NAME.test(name) || isDigestOrUuid(value);
  if (isIdentifier || /[/.]|^pk_/.test(value) || value.length > 200 || !isRandomValue(value, 28)) return undefined;
  return /^[A-Z]+(?:_[A-Z\d]+)+$/.test(name) ? 'high' : 'medium';
}

function rateNearbyToken({ value, name = '', gap = '' }: MatchGroups): Confidence | undefined {
  if (PUBLIC_NAME.test(name) || /\b(?:commit|sha\w*|hash|digest|checksum|u?u?id|in|at|from)\W*$/i.test(gap))
    return undefined;
  const isAdjacent = /^\W*(?:is\W*)?$/.test(gap);
  if (!isRandomValue(value, 16) || (isDigestOrUuid(value) && !/[:=]|\bis\b/.test(gap) && !isAdjacent)) return undefined;
  return isAdjacent && value.length >= 20 && !/^(?:key|keys)$/i.test(name) ? 'high' : 'medium';
}

const PASSWORD_FLAGS = [
  raw`\b(?:curl|https?|xh)\b(?:.|\\\r?\n){0,500}? (?:-[a-zA-Z]{0,4}u|-a|--(?:proxy-)?user|--auth)[ =]?["']?[^\s:]{0,100}:`,
  raw`\b(?:mysql\w{0,9}|mariadb|7z|rar)\b.{0,200}? -p`,
  raw`\b(?:sshpass|login|twine|mongo\w{0,9})\b.{0,200}? -p[ =]?`,
  raw`\b(?:sqlplus|expdp|impdp) \w{1,50}/`,
  raw` (?:-U [^\s%]{1,100}%|/user:\S{1,100} )`,
  raw`\b(?:ENV|setx?|setenv) [A-Z_]{0,50}PASS(?:WORD)? `,
  raw`\bredis-cli\b.{0,200}? -a `,
  raw`\b(?:sqlcmd|bcp|zip|unzip|mosquitto_\w{3})\b.{0,200}? -P `,
  raw`\bldap\w{3,6}\b.{0,200}? -w `,
  raw`\bhtpasswd -\w{0,3}b\w{0,3} \S{1,200} \S{1,100} `,
  raw`(?<![\w-])--?[\w-]{0,30}(?:pass(?:word|phrase|in|out)?|pwd) (?:pass:)?`,
  raw`\b(?:(?:IDENTIFIED BY|identified by|PASSWORD|with password|ConvertTo-SecureString) (?=["'])|requirepass )`,
  raw`\bmachine \S{1,200}\s{1,9}login \S{1,100}\s{1,9}password `,
  raw`\b(?:auth ?= ?|BasicAuth|\.login)\(["'][^"'\n]{1,100}["'], ?(?=["'])`,
];

/** The formats that secretlint does not detect, and values whose context identifies them as secrets. */
export const SECRET_PATTERNS: SecretPattern[] = [
  defineFormat('API key', /(?<![a-z\d])sk-(?=[\w-]{0,200}\d)[\w-]{20,}/i),
  defineFormat('aws', /\bA[KS]IA[A-Z\d]{16}\b/),
  defineFormat('github', /\b(?:gh[pousr]|github_pat)_\w{30,}/),
  defineFormat('JSON web token', /(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]*/),
  // This also matches an encrypted or truncated key.
  defineFormat(
    'privatekey',
    /-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,9}-----(?:\s|\\[nr]|[\w-]{1,20}: [\w,-]+){0,40}[\w+/]{40}(?:[\w+/=\s\\])*(?:-----END [A-Z ]+-----)?/,
  ),
  definePattern(
    'token',
    raw`(?<![\w+/-])(?<value>(?:[sr]k_|whsec_|glpat-|AIza|GOCSPX-|ya29\.|hf_|hv[sb]\.|pypi-AgE|do[opr]_v1_|xai-|AGE-SECRET-KEY-)[\w.-]{19,}\w)`,
    '',
    ({ value }) => (isRandomValue(value, 20) ? 'high' : undefined),
  ),
  definePattern('password in a URL', raw`://[^\s:/@]{0,200}:(?<value>[^\s/]{1,200})@(?=[\w[])`, '', ratePassword),
  definePattern('token in a URL', raw`://(?<value>[\w.~%-]{12,200})(?::[\w-]{0,20})?@(?=[\w[])`, '', rateToken),
  definePattern(
    'token in a URL',
    raw`(?:/(?:webhooks?|hooks)/(?:[\w@-]{1,80}/){0,4}|/bot\d{6,12}:)(?<value>[\w-]{20,})`,
    '',
    rateToken,
  ),
  definePattern('authorization', raw`\b(?:Bearer|Authorization["']?: ["']?\w{3,12}) ${TOKEN}`, 'i', rateToken),
  definePattern(
    'cookie',
    raw`(?:\bcookie["']?: ?|--cookie |\bcurl\b.{0,500}? -b )["']?(?<value>[\w.-]{1,80}=[^\s"';]*(?:; ?[\w.-]{1,80}=[^\s"';]*){0,50})`,
    'i',
    ({ value }) => (value.split(/[=;]/).some((part) => isRandomValue(part, 12)) ? 'high' : 'medium'),
  ),
  definePattern('password in a command', `(?:${PASSWORD_FLAGS.join('|')})(?!-)${VALUE}`, '', (groups) =>
    !groups.quote && /^[a-z]+$/.test(groups.value) && groups.value.length < 8 ? undefined : ratePassword(groups),
  ),
  definePattern(
    'password in a command',
    raw`\becho (?:-n )?${VALUE}["']? ?\|.{0,200}?(?:--password-stdin|--with-token|sudo -S|chpasswd)`,
    '',
    ratePassword,
  ),
  definePattern('token', raw`(?<![\w-])(?<name>[\w-]{1,60})${ASSIGNMENT}(?:${QUOTE})?${TOKEN}`, '', rateUnnamedToken),
  definePattern(
    'token in a command',
    raw`\b(?:login|secrets? (?:set|put|add))\b.{0,200}? ["']?${TOKEN}(?=["']?[ \r]?(?:$|\n))`,
    '',
    (groups) => (isRandomValue(groups.value, 20) && !isDigestOrUuid(groups.value) ? rateToken(groups) : undefined),
  ),
  definePattern('token in a command', raw` (?:-u|--user) ["']?${TOKEN}:(?=["'\s])`, '', rateToken),
  definePattern(
    'password',
    raw`(?<name>${PASSWORD_NAME}${NAME_SUFFIX}${ASSIGNMENT})${VALUE}`,
    'i',
    rateAssignedPassword,
  ),
  definePattern(
    'named secret',
    raw`(?<![a-z\d])(?<name>[\w-]{0,40}?${TOKEN_NAME}${NAME_SUFFIX})${ASSIGNMENT}(?:${QUOTE})?(?!/[a-z]+/)${TOKEN}`,
    'i',
    rateToken,
  ),
  definePattern(
    'named secret',
    raw`(?:secret(?:[_-]?key)?|api[_-]?key|token)${NAME_SUFFIX}${ASSIGNMENT}${VALUE}`,
    'i',
    ({ value }) =>
      /^\S*[!@#$^&*]\S*$/.test(value) && /\d/.test(value) && isRandomValue(value, 16) ? 'high' : undefined,
  ),
  definePattern(
    'named secret',
    raw`(?<![a-z\d])(?<name>(?:[a-z]{1,12}[ _-]?)??(?:key|token|secret|credentials?|pass(?:word|wd|phrase)))(?=(?<gap>(?:[ \t:=,'"\x60*|()>-]{1,9}[a-z]{1,15}){0,5}?[\s:=,'"\x60*|()>-]{1,12})(?<value>[\w+][\w+/-]{15,}=*)(?![\w+/-]|\.[\w.]))`,
    'i',
    rateNearbyToken,
  ),
  definePattern(
    'password in a sentence',
    raw`${PASSWORD_NAME}(?:'s|(?: [\w.@-]{1,30}){0,4}? (?:is|was|to)|(?: [\w.@-]{1,30}){1,4}?:)?:?\s${VALUE}`,
    'i',
    ({ value }) =>
      /[\d!@#$%^&*]/.test(value) && /^(?=.*[a-z])\S{6,}$/i.test(value) && !isCodeReference(value)
        ? 'medium'
        : undefined,
  ),
  definePattern(
    'password in a sentence',
    raw`\b(?:log ?in|sign in|cred(?:ential)?s)\b(?::? [a-z]{1,12}){0,4}?:? [\w.@-]{1,60}(?: ?/ ?|:)(?!/)${VALUE}`,
    'i',
    ({ value }) =>
      isPlausiblePassword(value) && !value.includes('/') && !isCodeReference(value) ? 'medium' : undefined,
  ),
  defineFormat('opaque value', /\bsk-(?=[\w-]{0,200}\d)[\w-]{12,}|\b(?!req_)(?=\w*\d)\w*[a-z\d]{20}[\w-]*/i, 'low'),
  defineFormat('opaque value', /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/i, 'low'),
  defineFormat('opaque value', /(?<=\bBearer )\S{12,}|(?<=:\/\/)[^\s/@]+(?=@)/i, 'low'),
];
