import { createFakeHost } from '../support/fake-host.ts';
import { defineHostSuite } from './host-suite.ts';

defineHostSuite(createFakeHost());
