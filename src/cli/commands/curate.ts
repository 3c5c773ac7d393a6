import { CURATE_OPTIONS } from '../../features/curate/options.ts';
import { UserError } from '../../util/errors.ts';
import { defineOptions } from '../../util/options.ts';
import { defineCommand } from '../command.ts';

export const curateCommand = defineCommand({
  name: 'curate',
  description: 'Show the usage of each skill, archive unused generated skills, and propose merges',
  options: {
    ...CURATE_OPTIONS,
    ...defineOptions('Permissions', {
      restore: { type: 'boolean', description: 'Undo the last --apply', grantsPermission: true },
    }),
  },
  positional: 'skillPath',
  examples: ['curate', 'curate ~/.claude/skills --apply', 'curate --restore'],
  async run(options) {
    if (options.restore && options.apply) throw new UserError('--restore undoes --apply. Pass only one of them.');
    const { curate, restoreSkills } = await import('../../features/curate/index.ts');
    const { formatCuration, formatRestoration } = await import('../../reporters/terminal/curate.ts');
    if (options.restore) {
      const result = await restoreSkills(options);
      return { result, text: formatRestoration(result), exitCode: result.left.length > 0 ? 1 : 0 };
    }
    const result = await curate(options);
    return { result, text: formatCuration(result), exitCode: 0 };
  },
});
