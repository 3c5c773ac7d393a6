export const createCommandHook = (command, keys = {}) => ({ type: 'command', command, ...keys });

/** Creates settings from `{ SessionStart: [hook], 'PreToolUse:Read': [hook] }`. A hook can be its command. */
export function createHookSettings(hooksByEvent) {
  const hooks = {};
  for (const [key, declarations] of Object.entries(hooksByEvent)) {
    const [event, matcher] = key.split(':');
    const group = declarations.map((hook) => (typeof hook === 'string' ? createCommandHook(hook) : hook));
    hooks[event] = [...(hooks[event] ?? []), { matcher, hooks: group }];
  }
  return { hooks };
}

/** Returns a command that prints the JSON output of a hook. */
export const formatResponseCommand = (hookEventName, output) =>
  `echo '${JSON.stringify({ hookSpecificOutput: { hookEventName, ...output } })}'`;
