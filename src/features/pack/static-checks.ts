// `forge` sends the messages of these problems to the model that repairs a skill, so rewording one changes that request.
import { posix } from 'node:path';
import type { StaticProblem } from '../../formats/release.ts';
import { SKILL_FILE } from '../../skills/directories.ts';
import type { FileTree, TreeFile } from '../../util/file-tree.ts';
import { decodeText, readChunks } from '../../util/file-tree.ts';
import { findSecrets } from '../../util/secrets.ts';
import type { PackageContents } from './contents.ts';
import type { Manifest } from './manifest.ts';
import { MANIFEST_FILE } from './manifest.ts';

interface MarkdownLine {
  text: string;
  lineNumber: number;
  isCode: boolean;
}

function splitMarkdownLines(source: string): MarkdownLine[] {
  let openFence = '';
  return source.split(/\r?\n/).map((text, index) => {
    const fence = /^\s*(`{3,}(?!.*`)|~{3,})/.exec(text)?.[1];
    const isCode = Boolean(openFence || fence);
    if (fence && !openFence) openFence = fence;
    else if (fence?.startsWith(openFence)) openFence = '';
    return { text, lineNumber: index + 1, isCode };
  });
}

const ABSOLUTE_CLAIM =
  /\b(?:never (?:fails|errs|makes (?:a )?mistakes?|(?:is )?wrong)(?! (?:silently|quietly))|(?:cannot|can't|will never) (?:fail|be wrong)(?! (?:silently|quietly))|always (?:works|succeeds|(?:correct|accurate)(?=[.,;]| and|$))|100 ?% (?:accura|correct|reliab|safe|success)\w*|guaranteed (?:to (?:work|succeed|be correct)|results|accuracy|success)|infallible)\b/i;
const CLAIM_NEGATION =
  /\b(?:not|never|don't|avoid|no)\b[^.;]{0,60}\b(?:claim|say|promise|state|assume|write)|(?:\bnot|n't|\bnothing)\b[^.;,]{0,20}$/i;
const QUOTED_TEXT = /`[^`]*`|"[^"]*"|“[^“”]*”/g;

/** Returns a guarantee that no test can verify, such as "never fails". Quoted and negated claims are ignored. */
export function findAbsoluteClaim(line: string): string | undefined {
  const isQuotedDescription = /^description:\s*"/.test(line);
  const text = isQuotedDescription ? line : line.replace(QUOTED_TEXT, '""');
  const match = ABSOLUTE_CLAIM.exec(text);
  if (!match) return undefined;
  const precedingText = text.slice(Math.max(0, match.index - 200), match.index);
  return CLAIM_NEGATION.test(precedingText) ? undefined : match[0];
}

function checkAbsoluteClaims(packageFiles: FileTree): StaticProblem[] {
  return [SKILL_FILE, 'README.md'].flatMap((file) =>
    splitMarkdownLines(decodeText(packageFiles.get(file))).flatMap(({ text, lineNumber, isCode }): StaticProblem[] => {
      const claim = !isCode && findAbsoluteClaim(text);
      const message = `"${claim}" is a guarantee that no test can verify. Describe the skill's behavior, including on failure.`;
      return claim ? [{ kind: 'absolute-claim', file, line: lineNumber, message }] : [];
    }),
  );
}

const MARKDOWN_LINK = /\]\((?:<([^>]{1,500})>|([^\s)]{1,500}))/g;
const VARIABLE_PATH = /\$\{CLAUDE_(SKILL_DIR|PLUGIN_ROOT)\}"?\/([\w./-]*\w)(?![\w./-]*[*{<$])/g;
const RELATIVE_PATH = /(?<![\w./}~$-])(?:\.\/)?(([\w-]+)\/[\w./-]*\.[a-z]\w{0,7})(?![\w/*-])/g;
const NON_FILE_LINK = /^(?:[a-z][\w+.-]*:|[#/~]|www\.)|[{}<>$*]|^[^./]*$|^\.{3}$/i;

function decodeLinkTarget(target: string): string {
  try {
    return decodeURIComponent(target);
  } catch {
    return target;
  }
}

/** A relative path in prose can refer to the user's project, so it counts only if it starts in `skillDirectories`. */
function findFileReferences({ text, isCode }: MarkdownLine, skillDirectories: Set<string>): string[] {
  const links = isCode ? [] : [...text.replace(/`[^`]*`/g, 'code').matchAll(MARKDOWN_LINK)];
  return [
    ...links
      .map(([, bracketedTarget, plainTarget]) => bracketedTarget ?? plainTarget ?? '')
      .filter((target) => !NON_FILE_LINK.test(target))
      .map((target) => decodeLinkTarget(target.replace(/[#?].*/, ''))),
    ...text.matchAll(VARIABLE_PATH).map(([match, variable, path = '']) => (variable === 'SKILL_DIR' ? path : match)),
    ...text
      .matchAll(RELATIVE_PATH)
      .flatMap(([, path = '', directory = '']) => (skillDirectories.has(directory) ? [path] : [])),
  ].map((path) => posix.normalize(path).replace(/\/$/, ''));
}

const isPathPrefix = (prefix: string, path: string) => `${path}/`.startsWith(`${prefix}/`);

function explainMissingFile(path: string, omittedPaths: PackageContents['omittedPaths']): string {
  const omission = omittedPaths.find((omitted) => isPathPrefix(omitted.path, path));
  if (omission) return `is excluded from the package, because ${omission.why}`;
  return /^(\.\.|\$)/.test(path) ? 'is outside the skill directory, so it cannot be packaged' : 'does not exist';
}

function checkFileReferences({ packageFiles, omittedPaths }: PackageContents): StaticProblem[] {
  const packagePaths = [...packageFiles.keys()];
  const skillDirectories = new Set([
    'references',
    ...packagePaths.flatMap((path) => /^([^/]+)\//.exec(path)?.[1] ?? []),
  ]);
  const firstLineByPath = new Map<string, number>();
  for (const line of splitMarkdownLines(decodeText(packageFiles.get(SKILL_FILE))))
    for (const path of findFileReferences(line, skillDirectories)) firstLineByPath.getOrInsert(path, line.lineNumber);
  return [...firstLineByPath]
    .filter(([path]) => path !== '.' && !packagePaths.some((packagePath) => isPathPrefix(path, packagePath)))
    .map(([path, line]) => ({
      kind: 'missing-file',
      file: SKILL_FILE,
      line,
      message: `${path} ${explainMissingFile(path, omittedPaths)}. Add the file to the skill, or correct the reference.`,
    }));
}

const CONFIRMATION = /confirm|approv|permission|consent|\bask\w* (?:the user )?(?:first|before)/i;
const CONFIRMATION_WAIVER = /\b(?:without|no need|skip|(?:not|never|n't) (?:ask|need|wait|require))/i;
const NEGATED_WAIVER = /(?:\bnever|\bnot|n't)\b[^.]{0,200}\bwithout\b/i;
const ALL_WRITES = /\b(?:any|every|each) write\b/i;

function requiresConfirmation(sentence: string): boolean {
  return CONFIRMATION.test(sentence) && (!CONFIRMATION_WAIVER.test(sentence) || NEGATED_WAIVER.test(sentence));
}

function checkWriteConfirmations(packageFiles: FileTree, { tools }: Manifest): StaticProblem[] {
  const confirmationPassages = decodeText(packageFiles.get(SKILL_FILE))
    .split(/\n\s*\n|\n(?=\s*(?:[-*|]|\d+\.) )/)
    .filter((passage) => passage.split(/(?<=\.)\s/).some(requiresConfirmation));
  const createProblem = (file: string, message: string) => ({
    kind: 'no-confirmation' as const,
    file,
    line: 1,
    message,
  });
  return tools.flatMap(({ name, type, requires_confirmation }) => {
    if (type === 'read') return [];
    if (requires_confirmation === false)
      return createProblem(
        MANIFEST_FILE,
        `${name} is a write tool that does not require confirmation. Set its requires_confirmation to true.`,
      );
    if (confirmationPassages.some((passage) => passage.includes(name) || ALL_WRITES.test(passage))) return [];
    return createProblem(
      SKILL_FILE,
      `${name} is a write tool, but no instruction requires the user's confirmation before it is called. Add one that names the tool.`,
    );
  });
}

/** Removing NUL bytes exposes secrets in UTF-16 text. */
function* generateScannedText(file: TreeFile): Generator<string> {
  const decoder = new TextDecoder();
  for (const chunk of readChunks(file)) yield decoder.decode(chunk, { stream: true }).replaceAll('\0', '');
  yield decoder.decode();
}

function checkSecrets(packageFiles: FileTree): StaticProblem[] {
  return [...packageFiles].flatMap(([file, content]) =>
    findSecrets(generateScannedText(content)).map(({ line, kind }) => ({
      kind: 'secret' as const,
      file,
      line,
      message: `This looks like a secret (${kind}). Remove it, or write a placeholder such as <your-key>.`,
    })),
  );
}

/** Returns the problems that can be found without a host or a model. */
export function checkFiles(contents: PackageContents, manifest: Manifest): StaticProblem[] {
  const { packageFiles, problems } = contents;
  return [
    ...problems,
    ...checkSecrets(packageFiles),
    ...checkFileReferences(contents),
    ...checkAbsoluteClaims(packageFiles),
    ...checkWriteConfirmations(packageFiles, manifest),
  ];
}
