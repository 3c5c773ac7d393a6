import { availableParallelism, cpus, totalmem } from 'node:os';
import { createBenchmarkSandbox } from './sandbox.ts';

export async function describeMachine() {
  using sandbox = createBenchmarkSandbox();
  const { stdout } = await sandbox.runClaude(['--version'], { reject: true });
  return [
    `Claude Code ${stdout.split(' ')[0]}`,
    `Node ${process.versions.node}`,
    `${process.platform} ${process.arch}`,
    `${availableParallelism()} cores (${cpus()[0]?.model.trim() ?? 'unknown CPU'})`,
    `${Math.round(totalmem() / 2 ** 30)} GB`,
  ].join(', ');
}
