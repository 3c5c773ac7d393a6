import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { QualityCasePermissions, QualitySuite } from '../../../runner/quality-cases.ts';
import { splitFrontMatter } from '../../../skills/front-matter.ts';
import { UserError } from '../../../util/errors.ts';
import type { FileTree } from '../../../util/file-tree.ts';
import { decodeText } from '../../../util/file-tree.ts';
import { toDisplayPath } from '../../../util/paths.ts';
import { readCaseSettings } from './find-suites.ts';

/** The tools that `claude plugin eval` provides to a case only with `--allow-tools`. */
const RESTRICTED_TOOL = /^(Bash|PowerShell|Monitor|Write|Edit|NotebookEdit|WebFetch|WebSearch)\b/;
const COMMAND_CONFIGURATION_FILE = /(^|\/)(hooks|monitors|\.lsp)\.json$/i;
const MANIFEST_FILE = /(^|\/)(plugin|marketplace)\.json$/i;
/** The second alternative matches an escaped ASCII letter, which could spell one of these keys. */
const COMMAND_MANIFEST_KEY = /"(hooks|lspServers|monitors)"\s*:|\\u00[4-7]/;

/** With `--trust-plugin`, the CLI executes a plugin's hooks and servers, and the hooks in any front matter. */
function declaresCommands(files: FileTree, path: string): boolean {
  if (MANIFEST_FILE.test(path)) return COMMAND_MANIFEST_KEY.test(decodeText(files.get(path)));
  if (!/\.md$/i.test(path)) return COMMAND_CONFIGURATION_FILE.test(path);
  const text = decodeText(files.get(path));
  const { frontMatter, issue } = splitFrontMatter(text);
  return 'hooks' in frontMatter || (issue?.kind === 'unparsed' && /^["']?hooks\b/m.test(text));
}

/** Without a permission that a case needs, `claude plugin eval` still runs it, and so tests something else. */
export function validatePermissions(
  { sourceDirectory, evalsDirectory, files, cases }: QualitySuite,
  { allowTools = [], allowScripts }: QualityCasePermissions,
): void {
  const createError = (path: string, message: string) =>
    new UserError(`${toDisplayPath(join(sourceDirectory, path))}: ${message}`);

  const commandFile = allowScripts ? undefined : files.keys().find((path) => declaresCommands(files, path));
  if (commandFile) {
    // The `skills/<name>/` prefix of a wrapped skill does not exist in the user's directory.
    const isSourcePath = existsSync(join(sourceDirectory, commandFile));
    throw createError(
      isSourcePath ? commandFile : commandFile.replace(/^skills\/[^/]+\//, ''),
      `the cases in ${evalsDirectory}/ would run its hooks or servers with your privileges. Review it, then pass --allow-scripts.`,
    );
  }

  const allowedToolNames = allowTools.flatMap((rules) => rules.replace(/\(.*?\)/g, '').split(/[\s,]+/));
  for (const { file } of cases) {
    const settings = readCaseSettings(files, posix.dirname(file));
    if (settings.artifact_publish) throw createError(file, 'pack does not publish artifacts. Remove artifact_publish.');
    if (settings.scaffold_script && !allowScripts)
      throw createError(
        file,
        'its scaffold_script would run with your privileges. Review it, then pass --allow-scripts.',
      );
    const missingToolName = [settings.allowed_tools ?? []]
      .flat()
      .map((rule) => RESTRICTED_TOOL.exec(String(rule))?.[0])
      .find((name) => name && !allowedToolNames.includes(name));
    if (missingToolName)
      throw createError(file, `the case needs ${missingToolName}. Grant it with --allow-tools ${missingToolName}.`);
  }
}
