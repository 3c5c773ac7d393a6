import { formatSkillFile } from './skill-edge-cases.ts';

/** Returns the files of a skill at `directory/name` that conforms to the Agent Skills specification. */
export const createSkillFiles = (directory, name, description = `About ${name}`, extraKeys = '') => ({
  [`${directory}/${name}/SKILL.md`]: formatSkillFile(
    `name: ${name}\ndescription: ${description}${extraKeys && `\n${extraKeys}`}`,
  ),
});

/** Returns the files of the skills `s0`, `s1` and so on. */
export function createNumberedSkills(directory, skillCount, descriptionLength) {
  const description = 'x'.repeat(descriptionLength);
  return Object.assign(
    {},
    ...Array.from({ length: skillCount }, (_, index) => createSkillFiles(directory, `s${index}`, description)),
  );
}

/** Runs `inspect`, and adds the parsed `result`, and its `problems` and `advice` as `file:line kind`. */
export async function runInspect(sandbox, args = [], options = undefined) {
  const output = await sandbox.runCli(['inspect', ...args], options);
  const result = output.stdout ? JSON.parse(output.stdout) : undefined;
  const formatFindings = (severity) =>
    result?.findings
      .filter((finding) => finding.severity === severity)
      .map(({ kind, file, line }) => `${file}:${line} ${kind}`);
  return { ...output, result, problems: formatFindings('problem'), advice: formatFindings('advice') };
}
