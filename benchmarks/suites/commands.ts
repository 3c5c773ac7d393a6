import { globSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { createFakeHostApiArguments, createFakeHostCliArguments } from '../fake-host.ts';
import { createBenchmarkSandbox } from '../sandbox.ts';
import { formatTable } from '../table.ts';
import { timeNodeProcess } from '../time-process.ts';

const SKILL_COUNTS = { usual: 3, large: 30 };
const SKILLS = '.claude/skills';
const QUERY = 'Write a limerick about a lighthouse';
const OFFLINE = { skillPath: SKILLS, offline: true };

export const CASE_NAMES = Object.keys(SKILL_COUNTS);

/** Loads the state of the page, and ends the review. */
async function finishReview(subprocess) {
  for await (const line of subprocess.iterable({ from: 'stderr' })) {
    const [url] = /http:\/\/127\.0\.0\.1\S+/.exec(line) ?? [];
    if (!url) continue;
    await (await fetch(`${url}state`)).json();
    await fetch(`${url}finish`, { method: 'POST', body: '{}', headers: { origin: new URL(url).origin } });
  }
}

/** Each step is a label, CLI arguments, an API function and its options. Later steps use the files of earlier ones. */
function listSteps([firstName, secondName]) {
  const [firstSkill, secondSkill] = [firstName, secondName].map((name) => `${SKILLS}/${name}`);
  const offlineFlags = [SKILLS, '--offline'];
  return [
    ['suggest', ['suggest', ...offlineFlags], 'suggest', OFFLINE],
    ['inspect --host', ['inspect', SKILLS, '--host=codex'], 'inspectHosts', { skillPath: SKILLS, hosts: ['codex'] }],
    ['run-eval', ['run-eval', ...offlineFlags], 'runEval', OFFLINE],
    ['review', ['review', SKILLS], 'review', { skillPath: SKILLS }],
    [
      'compare',
      ['compare', ...offlineFlags, '--variant=instructions=rule.md'],
      'compareVariants',
      { ...OFFLINE, variants: { rule: { instructions: 'rule.md' } } },
    ],
    [
      'diagnose',
      ['diagnose', firstSkill, '--offline', '--query', QUERY],
      'diagnose',
      { ...OFFLINE, skillPath: firstSkill, query: QUERY },
    ],
    ['run-loop', ['run-loop', ...offlineFlags], 'runLoop', OFFLINE],
    ['check --update', ['check', ...offlineFlags, '--update'], 'check', { ...OFFLINE, update: true }],
    ['check --changed', ['check', ...offlineFlags, '--changed'], 'check', { ...OFFLINE, changed: true }, secondSkill],
  ];
}

/** Returns one cell for each step. Only the SKILL.md files of `skillFiles` are copied. */
async function timeSteps(skillFiles, usesApi, signal) {
  using sandbox = createBenchmarkSandbox();
  sandbox.writeFiles({ 'rule.md': 'Use a skill when one applies.\n' });
  for (const [name, file] of skillFiles) sandbox.writeFiles({ [`${SKILLS}/${name}/SKILL.md`]: readFileSync(file) });
  const cells = new Map();
  for (const [label, cliArguments, functionName, options, editedSkill] of listSteps(skillFiles.map(([name]) => name))) {
    if (editedSkill) {
      const file = `${editedSkill}/SKILL.md`;
      sandbox.writeFiles({ [file]: sandbox.readFile(file).replace(/^(description:\W+)/m, '$1Revised. ') });
    }
    const args = usesApi ? createFakeHostApiArguments(functionName, options) : createFakeHostCliArguments(cliArguments);
    const onStart = label === 'review' ? finishReview : undefined;
    const { cpuSeconds, megabytes } = await timeNodeProcess(sandbox, args, signal, onStart);
    cells.set(label, `${cpuSeconds.toFixed(1)} s, ${megabytes.toFixed(0)} MB`);
    console.error(`${skillFiles.length} skills, ${usesApi ? functionName : label}: ${cells.get(label)}`);
  }
  return cells;
}

export async function runSuite({ caseNames, skills, signal }) {
  if (!skills) throw new Error('The commands suite needs --skills DIR, a directory with at least 30 skills.');
  const files = globSync('**/SKILL.md', { cwd: skills }).sort();
  const skillFiles = [...new Map(files.map((file) => [basename(dirname(file)), join(skills, file)]))];
  const columns = new Map();
  for (const skillCount of caseNames.map((name) => SKILL_COUNTS[name])) {
    if (skillFiles.length < skillCount) throw new Error(`--skills: ${skills} has fewer than ${skillCount} skills.`);
    for (const interfaceName of ['CLI', 'API']) {
      const cells = await timeSteps(skillFiles.slice(0, skillCount), interfaceName === 'API', signal);
      columns.set(`${skillCount} skills, ${interfaceName}`, cells);
    }
  }
  const rows = listSteps([]).map(([label]) => [`\`${label}\``, ...columns.values().map((cells) => cells.get(label))]);
  return formatTable(['CPU time, peak memory', ...columns.keys()], rows);
}
