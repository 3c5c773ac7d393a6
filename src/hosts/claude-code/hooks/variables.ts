import { join } from 'node:path';
import type { Hook } from '../../../runner/hook.ts';
import { getPluginsDirectory } from '../configuration/installed-plugins.ts';

/** Returns the variables that the CLI sets for a hook, and that a command can name as `${NAME}`. */
export function getPathVariables({ plugin }: Pick<Hook, 'plugin'>, projectDirectory: string): Record<string, string> {
  return {
    CLAUDE_PROJECT_DIR: projectDirectory,
    ...(plugin && {
      CLAUDE_PLUGIN_ROOT: plugin.directory,
      CLAUDE_PLUGIN_DATA: join(getPluginsDirectory(), 'data', plugin.id.replace(/[^\w-]/g, '-')),
    }),
  };
}
