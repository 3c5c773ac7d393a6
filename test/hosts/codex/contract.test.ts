import { defineContractSuite } from '../support/contract-suite.ts';
import { harness } from './harness.ts';

defineContractSuite(harness);
