import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { DiagnosisCause } from '../../formats/diagnosis.ts';
import type { EvalCase } from '../../formats/eval-case.ts';
import { createEvalCase } from '../../formats/eval-case.ts';
import type { HostAdapter } from '../../runner/host.ts';
import type { EnvironmentSpec } from '../../runner/run-spec.ts';
import { listPriorMessages } from '../../runner/run-spec.ts';
import type { Skill } from '../../skills/skill.ts';
import { hashJson } from '../../util/hash.ts';
import { toHomePath } from '../../util/home-path.ts';
import { formatCount } from '../../util/text/format.ts';
import type { ResolvedDiagnoseOptions } from './options.ts';

/** Something in the user's configuration that the search can remove. */
export interface Part {
  kind: Exclude<DiagnosisCause['kind'], 'not-listed' | 'description'>;
  /** Such as `personal skill`. The labels of steps count parts by it. */
  noun: string;
  name: string;
  file?: string;
  skill?: Skill;
  remove(spec: EnvironmentSpec): EnvironmentSpec;
}

const MAX_NAMED_PART_COUNT = 2;
const MAX_NAMES_LENGTH = 48;

function createSkillPart(skill: Skill): Part {
  const scope = skill.plugin ? 'plugin' : skill.isPersonal ? 'personal' : skill.projectPath ? 'project' : 'other';
  return {
    kind: 'competitor',
    noun: `${scope} skill`,
    name: skill.listedName,
    file: skill.file,
    skill,
    remove: (spec) => ({ ...spec, competitorSkills: spec.competitorSkills.filter((other) => other !== skill) }),
  };
}

function createInstructionsPart(file: string, remove: Part['remove']): Part {
  return { kind: 'instructions', noun: 'instruction file', name: toHomePath(file), file, remove };
}

function listInstalledParts({ installed }: EnvironmentSpec): Part[] {
  return (installed?.parts ?? []).map((part) => ({
    ...createInstructionsPart(part.file, (spec) => ({
      ...spec,
      installed: spec.installed && { ...spec.installed, parts: spec.installed.parts.filter((other) => other !== part) },
    })),
    ...(part.kind === 'agent' && { kind: 'competitor', noun: 'agent' }),
  }));
}

function listFixtureParts({ fixture }: EnvironmentSpec, adapter: HostAdapter): Part[] {
  if (!fixture) return [];
  const readFile = (path: string) => readFileSync(join(fixture.copyDirectory, path), 'utf8');
  const { sharedPaths, localPaths } = adapter.findInstructionFiles(fixture.files, readFile);
  return [...sharedPaths, ...localPaths].map((path) =>
    createInstructionsPart(join(fixture.sourceDirectory, path), (spec) => ({
      ...spec,
      fixture: spec.fixture && {
        ...spec.fixture,
        files: spec.fixture.files.filter((other) => other !== path),
        hash: hashJson([spec.fixture.hash, path]),
        git: spec.fixture.git && { ...spec.fixture.git, maskedPaths: [...(spec.fixture.git.maskedPaths ?? []), path] },
      },
    })),
  );
}

function listHookParts({ hooks = [] }: EnvironmentSpec): Part[] {
  return hooks.map((hook) => ({
    kind: 'hook',
    noun: 'hook',
    name: `${hook.event} hook \`${hook.command}\``,
    file: hook.file,
    remove: (spec) => ({ ...spec, hooks: spec.hooks?.filter((other) => other !== hook) }),
  }));
}

function listOptionParts(options: ResolvedDiagnoseOptions): Part[] {
  const { instructions, hookText, after } = options;
  const parts: Part[] = [];
  if (instructions)
    parts.push(createInstructionsPart(instructions, (other) => ({ ...other, instructions: undefined })));
  if (hookText)
    parts.push({
      kind: 'hook',
      noun: 'hook',
      name: toHomePath(hookText),
      file: hookText,
      remove: (other) => ({ ...other, hookText: undefined }),
    });
  parts.push({
    kind: 'conversation',
    noun: 'conversation',
    name: 'the earlier messages',
    file: after,
    remove: (other) => ({ ...other, priorMessages: undefined }),
  });
  return parts;
}

/**
 * Returns the removable parts. Of several parts that are harmful only together, the search names the last, so the
 * skills, which the user most likely wants to keep, come first.
 */
export function listParts(spec: EnvironmentSpec, adapter: HostAdapter, options: ResolvedDiagnoseOptions): Part[] {
  const skillParts = Map.groupBy(spec.competitorSkills.map(createSkillPart), ({ noun }) => noun);
  return [
    ...[...skillParts.values()].flat(),
    ...listInstalledParts(spec),
    ...listFixtureParts(spec, adapter),
    ...listHookParts(spec),
    ...listOptionParts(options),
  ];
}

/** The conversation is a part only for a case that has one. */
export function selectParts(parts: Part[], spec: EnvironmentSpec, evalCase: EvalCase): Part[] {
  return parts.filter(({ kind }) => kind !== 'conversation' || listPriorMessages(spec, evalCase).length > 0);
}

export function removeFromCase(evalCase: EvalCase, removedParts: Part[]): EvalCase {
  const removesMessages = removedParts.some(({ kind }) => kind === 'conversation');
  return removesMessages ? createEvalCase({ ...evalCase, prior_messages: [] }) : evalCase;
}

function summarizeParts(parts: Part[]): string {
  const names = parts.map(({ name }) => name).join(', ');
  if (parts.length <= MAX_NAMED_PART_COUNT && names.length <= MAX_NAMES_LENGTH) return names;
  return [...Map.groupBy(parts, ({ noun }) => noun)].map(([noun, group]) => formatCount(group.length, noun)).join(', ');
}

/** Describes the removed parts or the remaining ones, whichever is shorter. */
export function describeConfiguration(parts: Part[], removedParts: Part[]): string {
  if (removedParts.length === 0) return 'Your configuration';
  const remainingParts = parts.filter((part) => !removedParts.includes(part));
  const removedLabel = `Without ${summarizeParts(removedParts)}`;
  if (remainingParts.length === 0) return parts.length > 1 ? 'The skill alone' : removedLabel;
  const remainingLabel = `With only ${summarizeParts(remainingParts)}`;
  return removedParts.length <= MAX_NAMED_PART_COUNT || removedLabel.length <= remainingLabel.length
    ? removedLabel
    : remainingLabel;
}
