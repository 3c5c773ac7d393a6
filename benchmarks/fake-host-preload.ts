// Passed to `node --import`. Replaces every host adapter with the in-process fake, so that no host process starts.
import { registerHooks } from 'node:module';

const REGISTRY_URL = new URL('../src/session/host-registry.ts', import.meta.url).href;
const FAKE_HOST_URL = new URL('../test/support/fake-host.ts', import.meta.url).href;
const SOURCE = `export * from '${REGISTRY_URL}?original';
export const loadHostAdapter = async (id) => (await import('${FAKE_HOST_URL}')).createFakeHost(id);`;

registerHooks({
  load: (url, context, loadNext) =>
    url === REGISTRY_URL ? { format: 'module', source: SOURCE, shortCircuit: true } : loadNext(url, context),
});
