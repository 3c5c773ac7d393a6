import { createNotInstalledError } from '../../../src/runner/host-installation.ts';
import { createFakeHost } from '../../support/fake-host.ts';

export const DESCRIPTIONS_OPTION = 'omit_descriptions=false';

/** Overrides for a host that lists only names, unless it gets `DESCRIPTIONS_OPTION`. */
export const NAME_ONLY_HOST = {
  supportedOptions: { omit_descriptions: { description: 'Lists only names', values: ['true', 'false'] } },
  preflight: ({ listing }, hostOptions) =>
    hostOptions.omit_descriptions !== 'false' && {
      listing: listing.map(({ name }) => ({ name, text: '', line: `- ${name}` })),
      omittedDescriptions: { hostOption: DESCRIPTIONS_OPTION },
    },
};

export const createMissingHost = (id) => ({
  wrapConnect: () => async (context) => {
    throw createNotInstalledError(createFakeHost(id), context.executable, 'no such executable');
  },
});

/** Overrides that make `model` the default model of a host, so that a script can tell the hosts apart. */
export const setHostModel = (model) => ({ preflight: () => ({ model }) });
