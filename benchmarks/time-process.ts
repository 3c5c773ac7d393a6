const USAGE_REPORTER = `process.on('exit', () => console.error('\\n' + JSON.stringify(process.resourceUsage())));`;

/**
 * Times one Node.js process in `sandbox`. `cpuSeconds` and `megabytes`, its peak memory, exclude its child processes.
 * `onStart` receives the subprocess.
 */
export async function timeNodeProcess(sandbox, args, signal, onStart = async () => {}) {
  // This is CommonJS, because starting the ES module loader would slow down the `node -e 0` reference.
  sandbox.writeFiles({ '../usage.cjs': USAGE_REPORTER });
  const startTime = performance.now();
  const options = { cancelSignal: signal, stdout: 'ignore' };
  const subprocess = sandbox.runProgram(process.execPath, ['--require', '../usage.cjs', ...args], options);
  const [{ exitCode, stderr }] = await Promise.all([subprocess, onStart(subprocess)]);
  signal.throwIfAborted();
  // Exit code 1 means that a query failed, unless Node.js printed a crash report.
  if (![0, 1].includes(exitCode) || /^Node\.js v/m.test(stderr)) throw new Error(`${args.join(' ')} failed: ${stderr}`);
  const { maxRSS, userCPUTime, systemCPUTime } = JSON.parse(stderr.split('\n').at(-1));
  return {
    seconds: (performance.now() - startTime) / 1000,
    cpuSeconds: (userCPUTime + systemCPUTime) / 1e6,
    megabytes: maxRSS / 1024,
  };
}
