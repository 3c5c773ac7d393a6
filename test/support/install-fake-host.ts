import { afterEach, vi } from 'vitest';

vi.mock('../../src/session/host-registry.ts', async (importOriginal) => ({
  ...(await importOriginal()),
  loadHostAdapter: async (id) => (await import('./fake-host.ts')).createFakeHost(id),
}));

afterEach(async () => (await import('./fake-host.ts')).overrideFakeHost({}));
