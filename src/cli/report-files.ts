import type { OutputFile } from '../results/output-files.ts';
import { validateOutputFiles } from '../results/output-files.ts';
import { UserError } from '../util/errors.ts';
import type { OptionTable } from '../util/options.ts';
import { getFlagName, isPathValue } from '../util/options.ts';

/** `check` writes its baseline at a default path, which is not among the options. */
const BASELINE_FILE_NAME = /\.baseline\.json$/i;

/** Throws a `UserError` unless each report can be written without replacing the path of another option. */
export function validateReportFiles(table: OptionTable, options: Record<string, unknown>): void {
  const reports: OutputFile[] = [];
  const otherPaths: string[] = [];
  for (const [name, declaration] of Object.entries(table)) {
    const paths = [options[name] ?? declaration.default].flat().filter((value) => isPathValue(declaration, value));
    const flag = `--${getFlagName(name, declaration)}`;
    if (declaration.path === 'report') reports.push(...paths.map((path) => ({ path, flag })));
    else if (declaration.path === true) otherPaths.push(...paths);
  }
  validateOutputFiles(reports, otherPaths);
  for (const { path, flag } of reports)
    if (BASELINE_FILE_NAME.test(path))
      throw new UserError(`${path}: this name is reserved for baselines. Pass another path with ${flag}.`);
}
