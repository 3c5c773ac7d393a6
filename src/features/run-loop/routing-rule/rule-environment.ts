import { linkSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { RuleLine } from '../../../formats/routing-rule.ts';
import { formatRuleLines } from '../../../formats/routing-rule.ts';
import type { InstalledFile } from '../../../runner/installed-configuration.ts';
import type { EnvironmentSpec, FixtureSnapshot } from '../../../runner/run-spec.ts';
import { prepareFilePath } from '../../../util/file-tree.ts';
import { hashJson } from '../../../util/hash.ts';
import { resolveRealPath } from '../../../util/paths.ts';
import type { InstructionFile } from './instruction-file.ts';
import { findRuleBlock, removeRuleBlocks } from './rule-blocks.ts';

/** A fixture has a separate copy for a file and for each link to it. */
function findFixtureCopies({ fixture }: EnvironmentSpec, file: string): string[] {
  const target = resolveRealPath(file);
  const isCopy = (path: string) => resolveRealPath(join(fixture?.sourceDirectory ?? '', path)) === target;
  return fixture?.files.filter((path) => /\.md$/i.test(path) && isCopy(path)) ?? [];
}

/** Returns a second copy of `fixture`, in which `paths` have no block for `skills`. */
function removeFromFixture(
  temporaryDirectory: string,
  fixture: FixtureSnapshot,
  paths: string[],
  skills: string[],
): FixtureSnapshot {
  const copyDirectory = mkdtempSync(join(temporaryDirectory, 'fixture'));
  for (const path of fixture.files) {
    const [source, destination] = [join(fixture.copyDirectory, path), prepareFilePath(copyDirectory, path)];
    if (paths.includes(path)) writeFileSync(destination, removeRuleBlocks(readFileSync(source, 'utf8'), skills));
    else linkSync(source, destination);
  }
  return {
    ...fixture,
    copyDirectory,
    hash: hashJson([fixture.hash, paths, skills]),
    git: fixture.git && { ...fixture.git, maskedPaths: [...(fixture.git.maskedPaths ?? []), ...paths] },
  };
}

function addInstructions(spec: EnvironmentSpec, texts: string[]): EnvironmentSpec {
  return { ...spec, instructions: [spec.instructions, ...texts].filter(Boolean).join('\n\n') || undefined };
}

/**
 * Returns `spec` with the rules that the instruction file would have after writing `lines`. Without `lines`, those are
 * its current rules for `skills`, which are added if `spec` does not include the file.
 */
export function applyRuleLines(
  temporaryDirectory: string,
  spec: EnvironmentSpec,
  instructionFile: InstructionFile | undefined,
  skills: string[],
  lines: RuleLine[],
): EnvironmentSpec {
  const linesBySkill = Map.groupBy(lines, ({ skill }) => skill);
  const newTexts = Array.from(linesBySkill.values(), formatRuleLines);
  const { file, source = '' } = instructionFile ?? {};
  const skillsWithBlock = skills.filter((skill) => findRuleBlock(source, skill));
  if (!file || skillsWithBlock.length === 0) return addInstructions(spec, newTexts);

  const { fixture, installed } = spec;
  const { replaced = [], kept = [] } = Object.groupBy(skillsWithBlock, (skill) =>
    linesBySkill.has(skill) ? 'replaced' : 'kept',
  );
  const fixturePaths = findFixtureCopies(spec, file);
  const isInstalledCopy = (part: InstalledFile) => resolveRealPath(part.file) === resolveRealPath(file);
  if (fixturePaths.length === 0 && !installed?.parts.some(isInstalledCopy))
    return addInstructions(spec, [...kept.map((skill) => findRuleBlock(source, skill)?.text ?? ''), ...newTexts]);
  if (replaced.length === 0) return addInstructions(spec, newTexts);
  return {
    ...addInstructions(spec, newTexts),
    fixture: fixture && removeFromFixture(temporaryDirectory, fixture, fixturePaths, replaced),
    installed: installed && {
      ...installed,
      parts: installed.parts.map((part) =>
        isInstalledCopy(part) ? { ...part, content: removeRuleBlocks(part.content, replaced) } : part,
      ),
    },
  };
}
