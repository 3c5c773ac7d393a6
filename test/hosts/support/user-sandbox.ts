import { delimiter, join } from 'node:path';
import { createSandbox, ROOT } from '../../support/sandbox.ts';

const PINNED_HOSTS_DIRECTORY = join(ROOT, 'test/hosts/node_modules/.bin');

/** Creates a sandbox in which the pinned CLI of `harness` is on PATH, and is logged in to the model at `modelUrl`. */
export function createUserSandbox(harness, modelUrl) {
  const sandbox = createSandbox(modelUrl);
  const { env = {}, homeFiles = {} } = harness.configureUser(modelUrl);
  if (harness.adapter.id !== 'claude-code')
    for (const name of ['ANTHROPIC_API_KEY', 'ANTHROPIC_BASE_URL']) delete sandbox.env[name];
  Object.assign(sandbox.env, { PATH: [PINNED_HOSTS_DIRECTORY, sandbox.env.PATH].join(delimiter) }, env);
  sandbox.writeHomeFiles(homeFiles);
  return sandbox;
}

export function listHostFlags({ adapter, hostOptions = {} }) {
  const assignments = Object.entries(hostOptions).map(([name, value]) => `${name}=${value}`);
  return ['--host', adapter.id, ...assignments.flatMap((assignment) => ['--host-option', assignment])];
}
