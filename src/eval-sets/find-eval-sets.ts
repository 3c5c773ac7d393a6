import { closeSync, existsSync, openSync, readSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { OUTPUT_MARK } from '../formats/output-mark.ts';
import {
  findSkillFile,
  getStats,
  isRepository,
  listChildren,
  listDirectoriesToRepositoryRoot,
} from '../skills/directories.ts';
import { hashJson } from '../util/hash.ts';
import { getEntries, isMapping } from './document.ts';
import { findRows, type RawRow } from './find-rows.ts';
import { EXPLICIT_LABEL_KEYS, hasAliasKey, matchesAlias, parseBoolean, QUERY_KEYS } from './key-aliases.ts';
import { getFileFormat, parseFile } from './parse-file.ts';
import { readRows } from './read-rows.ts';
import { isRow } from './row-context.ts';
import { indexSkills, removePluginPrefix } from './skill-names.ts';

const PREFIX_BYTE_COUNT = 64 * 1024;
const LABEL_KEYWORD =
  /(should|expect(ed)?)[ _-]?(not[ _-]?)?(trigger|fire|activat|invoke|skill)|(required|forbidden|disallowed)[ _-]?skill|\bno[_-]trigger/i;
/** A label keyword that is used as a key, column or value. It identifies an eval set that has a syntax error. */
const LABEL_SYNTAX =
  /(should|expect(ed)?)[_-]?(not[_-]?)?(trigger|skill)\w{0,10}["'”]?[ \t]*([,;|\t]|\r?$|:(?!\s*\{))|:\s*["']?no[_-]trigger/im;
const TRIGGER_FILE_NAME = /trigger|routing|activation/i;
const EVAL_FILE_NAME = /(^|[^a-z])(evals?|evaluations?|queries)([^a-z]|$)/i;
const EVAL_DIRECTORY_NAME = /^evals?$/i;
const RESULT_FILE_NAME = /(^|\.)baseline\.json$|^results\.json$/i;
const RESULT_FIELD = /"trigger_rate"\s*:/;

/**
 * Finds the eval sets in `skillDirectory`, and in `evals/` and `agents/` of the skill and of its plugin. If there are
 * none, finds those for the skill in `evals/` at the root of its repository.
 */
export function findEvalSets(skillDirectory: string, pluginDirectory?: string): string[] {
  const directories = [skillDirectory, join(skillDirectory, 'evals'), join(skillDirectory, 'agents')];
  if (pluginDirectory) {
    const evalsDirectory = join(pluginDirectory, 'evals');
    const skillEvalsDirectory = join(evalsDirectory, basename(resolve(skillDirectory)));
    directories.push(evalsDirectory, skillEvalsDirectory, join(pluginDirectory, 'agents'));
  }
  const filesByAbsolutePath = new Map(directories.flatMap(listChildren).map((file) => [resolve(file), file]));
  const files = [...filesByAbsolutePath.values()].filter(isEvalSet);
  if (files.length > 0) return files;
  const directory = resolve(skillDirectory);
  const collectionRoot = findRepositoryRoot(dirname(directory));
  const rootFiles = collectionRoot ? findRootEvalSets(directory, collectionRoot, true) : [];
  if (rootFiles.length > 0 || !pluginDirectory) return rootFiles;
  // The root of a marketplace is above that of each of its plugins.
  const repositoryRoot = listDirectoriesToRepositoryRoot(directory).find(isRepository);
  return repositoryRoot && repositoryRoot !== collectionRoot ? findRootEvalSets(directory, repositoryRoot, false) : [];
}

function isEvalSet(file: string): boolean {
  return isEvalSetBelow(file, dirname(file));
}

/** Generic labels count if `directory`, which is an ancestor of `file`, is named like a directory of eval sets. */
export function isEvalSetBelow(file: string, directory: string): boolean {
  return !RESULT_FILE_NAME.test(basename(file)) && hasTriggerLabels(file, directory) && !isResultOrProposal(file);
}

/** Returns the directory that contains `skills/` or `.<host>/skills/`, or that is a repository of skill directories. */
function findRepositoryRoot(collectionDirectory: string): string | undefined {
  if (existsSync(join(collectionDirectory, '.git'))) return collectionDirectory;
  if (basename(collectionDirectory) !== 'skills') return undefined;
  const parentDirectory = dirname(collectionDirectory);
  return basename(parentDirectory).startsWith('.') ? dirname(parentDirectory) : parentDirectory;
}

/** A set at the root can be for any skill, so it must name this one in its path or its rows, unless it has only this skill. */
function findRootEvalSets(skillDirectory: string, rootDirectory: string, hasOneCollection: boolean): string[] {
  const collectionDirectory = dirname(skillDirectory);
  const skillName = basename(skillDirectory);
  const rootFiles = listChildren(join(rootDirectory, 'evals'));
  const namedFiles = [
    ...listChildren(join(rootDirectory, 'evals', skillName)),
    ...rootFiles.filter((file) => basename(file).startsWith(`${skillName}.`)),
  ].filter(isEvalSet);
  if (namedFiles.length > 0 || rootFiles.length === 0) return namedFiles;
  const skillNames = listChildren(collectionDirectory)
    .filter((path) => findSkillFile(path))
    .map((path) => basename(path));
  // The directory can also contain the data sets of an application, so generic labels are not sufficient.
  return rootFiles
    .filter(
      (file) =>
        getFileFormat(file) && (TRIGGER_FILE_NAME.test(basename(file)) || LABEL_KEYWORD.test(readFilePrefix(file))),
    )
    .filter((file) =>
      hasOneCollection && skillNames.length === 1
        ? isEvalSet(file)
        : getNamedSkills(file, skillNames).includes(skillName),
    );
}

/** Every skill of a collection checks the same files, so each version of a file is parsed once. */
const namedSkillsCache = new Map<string, string[]>();

/** Returns those of `skillNames` that the rows of `file` name. */
function getNamedSkills(file: string, skillNames: string[]): string[] {
  const stats = getStats(file);
  return namedSkillsCache.getOrInsertComputed(hashJson([file, stats?.mtimeMs, stats?.size, skillNames]), () => {
    if (!isEvalSet(file)) return [];
    const { hasSkill, resolveName } = indexSkills(skillNames.map((listedName) => ({ listedName, aliases: [] })));
    try {
      const names = readRows(findRows(parseFile(file), file, hasSkill).rows, file, hasSkill).flatMap((row) =>
        [row.skillName ?? [], row.expectedSkills ?? [], row.excludedSkills].flat(),
      );
      return [...new Set(names)].flatMap((name) => resolveName(removePluginPrefix(name), { file }) ?? []);
    } catch {
      // An invalid set is selected if it contains the name, so that its error is reported.
      const prefix = readFilePrefix(file);
      return skillNames.filter((name) => prefix.includes(name));
    }
  });
}

/** Whether `file` pairs queries with trigger labels. True also for an invalid eval set and a saved result. Never throws. */
export function hasTriggerLabels(file: string, directory = dirname(file)): boolean {
  if (!getFileFormat(file)) return false;
  const prefix = readFilePrefix(file);
  const hasTriggerName = TRIGGER_FILE_NAME.test(basename(file));
  const hasEvalName =
    hasTriggerName || EVAL_FILE_NAME.test(basename(file)) || EVAL_DIRECTORY_NAME.test(basename(directory));
  if (prefix === '' || !(hasEvalName || LABEL_KEYWORD.test(prefix))) return false;
  try {
    const { rows } = findRows(parseFile(file), file, () => false);
    return rows.some(
      (row) =>
        hasExplicitLabel(row) ||
        (hasEvalName && hasGenericLabel(row)) ||
        (hasTriggerName && hasAliasKey(row.value, QUERY_KEYS) && hasAliasKey(row.value, ['genericLabel'])),
    );
  } catch {
    return LABEL_SYNTAX.test(prefix);
  }
}

/** Results and unreviewed proposals contain labels, but they are not eval sets. */
function isResultOrProposal(file: string): boolean {
  const prefix = readFilePrefix(file);
  return RESULT_FIELD.test(prefix) || prefix.includes(`# ${OUTPUT_MARK}`);
}

/** Returns the values of keys such as `label` and `expected` that can be parsed as booleans. */
function getGenericBooleanValues(row: unknown): unknown[] {
  return getEntries(row)
    .filter(([key, value]) => matchesAlias('genericLabel', key) && parseBoolean(value) !== undefined)
    .map(([, value]) => value);
}

function hasExplicitLabel({ value, context }: RawRow): boolean {
  const labelEntry = getEntries(value).find(([key]) => /^should.?trigger$/i.test(key));
  // A mapping under that key is the definition of the field in a schema.
  if (labelEntry) return !isMapping(labelEntry[1]);
  if (typeof value !== 'string' && !isRow(value)) return false;
  return (
    hasAliasKey(value, EXPLICIT_LABEL_KEYS) ||
    context.inheritedEntries.some(([key]) => LABEL_KEYWORD.test(key)) ||
    (context.shouldTrigger !== undefined && context.path.some((key) => LABEL_KEYWORD.test(key))) ||
    getGenericBooleanValues(value).some((label) => /trigger/i.test(String(label)))
  );
}

/** Any data set can have such labels, so they count only in a file that is named like an eval set. */
function hasGenericLabel({ value, context }: RawRow): boolean {
  if (typeof value === 'string') return context.shouldTrigger !== undefined || context.isSkillGroup === true;
  if (!hasAliasKey(value, QUERY_KEYS) || hasAliasKey(value, ['outputAssertion'])) return false;
  return (
    context.shouldTrigger !== undefined ||
    hasAliasKey(value, ['skill']) ||
    getGenericBooleanValues(value).some((label) => typeof label !== 'number')
  );
}

/** Returns an empty string if `file` is not a readable regular file. */
function readFilePrefix(file: string): string {
  try {
    // Opening a named pipe would block.
    if (!statSync(file).isFile()) return '';
    using resources = new DisposableStack();
    const descriptor = resources.adopt(openSync(file, 'r'), closeSync);
    const buffer = Buffer.allocUnsafe(PREFIX_BYTE_COUNT);
    return buffer.toString('utf8', 0, readSync(descriptor, buffer));
  } catch {
    return '';
  }
}
