import { claudeCodeAdapter } from '../../../src/hosts/claude-code/index.ts';
import { defineHostSuite } from '../host-suite.ts';

defineHostSuite(claudeCodeAdapter);
