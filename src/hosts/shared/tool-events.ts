import { resolve } from 'node:path';
import type { HostEvent, ToolAccess } from '../../runner/host.ts';
import type { ProcessRequest } from './definition.ts';
import { ShellReadTracker } from './shell-reads.ts';

/** A call of one of the host's tools. At most one of `skillName`, `readPath` and `command` is set. */
export interface ToolCall {
  toolName: string;
  access?: ToolAccess;
  /** The host's own name of the skill that a skill tool loads. */
  skillName?: string;
  readPath?: string;
  command?: string;
  /** The working directory of `command`, if it is not that of the workspace. */
  directory?: string;
  /** Shown in reports for any other tool. */
  detail?: string;
}

/** Returns the `tool-call` event, and a `skill-activation` for each skill that the call loads or reads. */
export function createToolCallEvents(
  { workspace, resolveSkillName, findSkillByPath }: ProcessRequest,
  { toolName, access = 'other', skillName, readPath, command, directory = workspace.directory, detail }: ToolCall,
): HostEvent[] {
  const text = (skillName ?? readPath ?? command ?? detail ?? '').replaceAll(workspace.directory, '.');
  const events: HostEvent[] = [{ type: 'tool-call', toolName, access, detail: text }];
  if (skillName) events.push({ type: 'skill-activation', skillName: resolveSkillName(skillName) });
  const paths = readPath
    ? [resolve(directory, readPath)]
    : new ShellReadTracker(directory).findReadPaths(command ?? '');
  for (const path of paths) {
    const listedName = findSkillByPath(path);
    if (listedName) events.push({ type: 'skill-activation', skillName: listedName, path });
  }
  return events;
}

export function createToolResultEvent(text: string): HostEvent {
  const isMissing = /No such file or directory|File not found|does not exist|ENOENT/i.test(text);
  const isEmpty = /^\s*$|^No (files|matches) found/i.test(text);
  return { type: 'tool-result', text, status: isMissing ? 'file-not-found' : isEmpty ? 'empty' : 'ok' };
}
