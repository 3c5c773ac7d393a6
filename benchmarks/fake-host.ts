import { pathToFileURL } from 'node:url';
import { CLI, ROOT } from '../test/support/sandbox.ts';

// The fake host imports `src`, so these processes run the source instead of the build.
const PRELOAD_FLAGS = ['--import', new URL('fake-host-preload.ts', import.meta.url).href];

/** Returns the Node.js arguments that run the command with the fake host. */
export const createFakeHostCliArguments = (args) => [...PRELOAD_FLAGS, CLI, ...args];

/** Returns the Node.js arguments that call an API function with the fake host. A `listening` event prints its URL. */
export function createFakeHostApiArguments(functionName, options) {
  const script = `import { ${functionName} } from '${pathToFileURL(ROOT)}/src/index.ts';
    await ${functionName}({ ...${JSON.stringify(options)}, onProgress: ({ url }) => url && console.error(url) });`;
  return [...PRELOAD_FLAGS, '--input-type=module', '-e', script];
}
