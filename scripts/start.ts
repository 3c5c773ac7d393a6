// Demonstrates `run-loop` with the simulated model and the pinned Claude Code. Further arguments are passed on.
import { execaNode } from 'execa';

const EXAMPLE_FLAGS = ['--skill-path', 'eval-sets/frontend-design'];
// Each run starts a process, so the number of runs determines the duration.
const SIZE_FLAGS = ['--max-iterations', '2', '--candidates', '2', '--runs-per-query', '1'];
const OFFLINE_FLAGS = ['--offline', '--claude-path', 'node_modules/.bin/claude', '--no-json'];

const args = ['run-loop', ...EXAMPLE_FLAGS, ...SIZE_FLAGS, ...OFFLINE_FLAGS, ...process.argv.slice(2)];
const { exitCode = 2 } = await execaNode('src/cli.ts', args, { stdio: 'inherit', ipc: false, reject: false });
// Exit code 1 means that some queries still fail, which is not a failure of the demonstration.
process.exitCode = exitCode === 1 ? 0 : exitCode;
