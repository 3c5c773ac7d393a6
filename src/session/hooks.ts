import { requireService } from '../runner/host.ts';
import type { EnvironmentSpec } from '../runner/run-spec.ts';
import { readContextText } from './context-text.ts';
import type { Session } from './session.ts';

/** Returns the part of a spec that `--hooks` and `--hook-text` add. Runs no hook. */
export function readHookOptions(
  {
    adapter,
    host,
    options,
    addNote,
  }: Pick<Session, 'adapter' | 'options' | 'addNote'> & Partial<Pick<Session, 'host'>>,
  { project, targetSkills, competitorSkills }: Pick<EnvironmentSpec, 'project' | 'targetSkills' | 'competitorSkills'>,
): Pick<EnvironmentSpec, 'hooks' | 'hookText'> {
  const request = { project, skills: [...targetSkills, ...competitorSkills], managedSettings: host?.managedSettings };
  const hooks = options.hooks
    ? requireService(adapter, adapter.configuration, '--hooks').readHooks(request)
    : undefined;
  if (hooks?.length === 0)
    addNote('--hooks has no effect, because no enabled hook runs before a prompt or a tool call.');
  return {
    ...(hooks && { hooks }),
    ...(options.hookText !== undefined && { hookText: readContextText(options.hookText, '--hook-text') }),
  };
}
