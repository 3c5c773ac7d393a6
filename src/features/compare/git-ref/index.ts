import type { EnvironmentSpec } from '../../../runner/run-spec.ts';
import type { Session } from '../../../session/session.ts';
import { isRepository, listDirectoriesToRepositoryRoot } from '../../../skills/directories.ts';
import { replaceDescription } from '../../../skills/skill.ts';
import { UserError } from '../../../util/errors.ts';
import { resolveRealPath } from '../../../util/paths.ts';
import type { ResolvedCompareVariantsOptions, VariantOptions } from '../options.ts';
import { createRefFixture } from './ref-fixture.ts';
import { readRefSkills } from './ref-skills.ts';
import { readRefTree } from './ref-tree.ts';

const findRepository = (directory: string | undefined) =>
  directory && listDirectoriesToRepositoryRoot(resolveRealPath(directory)).find(isRepository);

/** Returns `spec` with the skills and instruction files at `ref`, in the repository of the skills or else of the fixture. */
export async function applyRef(
  session: Session,
  spec: EnvironmentSpec,
  { ref = 'HEAD', description }: VariantOptions,
  options: ResolvedCompareVariantsOptions,
): Promise<EnvironmentSpec> {
  const { fixture } = spec;
  const fixtureRepository = findRepository(fixture?.sourceDirectory);
  const repository = findRepository(spec.targetSkills[0]?.directory) ?? fixtureRepository;
  if (!repository) throw new UserError(`${options.skillPath} is not in a git repository, which ref requires.`);
  const tree = await readRefTree(repository, ref, session.temporaryDirectory);
  const { targetSkills, competitorSkills } = await readRefSkills(session, spec, tree, options);
  return {
    ...spec,
    targetSkills: targetSkills.map((skill) => (description ? replaceDescription(skill, description) : skill)),
    competitorSkills,
    fixture: fixture && fixtureRepository === repository ? await createRefFixture(session, fixture, tree) : fixture,
  };
}
