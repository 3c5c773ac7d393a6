import { globSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { renderHtml } from '../../src/reporters/html/render-html.ts';
import { readResult } from '../../src/results/read-result.ts';
import { launchChromium } from '../../test/support/chromium.ts';
import { createFakeHostCliArguments } from '../fake-host.ts';
import { computeMedian } from '../median.ts';
import { createBenchmarkSandbox } from '../sandbox.ts';
import { formatTable } from '../table.ts';
import { repeatTrial } from '../trial.ts';

const CASES = {
  small: { label: '`run-loop`, 20 queries', command: 'run-loop', skillCount: 1, queryCount: 20 },
  large: { label: '`run-loop`, 200 queries', command: 'run-loop', skillCount: 1, queryCount: 200 },
  collection: { label: '`run-eval`, 200 skills, 400 queries', command: 'run-eval', skillCount: 200, queryCount: 400 },
};

export const CASE_NAMES = Object.keys(CASES);

/** Runs the command with the simulated model, and returns its results file. One positive in five does not match its skill. */
async function writeResultFile(sandbox, { command, skillCount, queryCount }, signal) {
  const getTopic = (index) => `topic${index}a topic${index}b topic${index}c`;
  for (let index = 0; index < skillCount; index++)
    sandbox.writeFiles({
      [`skills/skill-${index}/SKILL.md`]: `---\ndescription: Use for ${getTopic(index)}.\n---\nWork.\n`,
    });
  const queries = Array.from({ length: queryCount }, (_, index) => {
    if (index % 2) return { query: `Request ${index}: summarize this article`, expected_skill: null };
    const skillIndex = (index / 2) % skillCount;
    const topic = getTopic(index % 5 ? skillIndex : skillIndex + index + 1);
    return { query: `Request ${index}: ${topic}`, expected_skill: `skill-${skillIndex}` };
  });
  sandbox.writeFiles({ 'queries.json': queries });
  const args = createFakeHostCliArguments([command, 'skills', '--eval-set', 'queries.json', '--offline']);
  const { stderr } = await sandbox.runProgram(process.execPath, args, { cancelSignal: signal });
  const [file] = globSync('reports/*/results.json', { cwd: sandbox.cwd });
  if (!file) throw new Error(`${command} wrote no result: ${stderr}`);
  return join(sandbox.cwd, file);
}

/** Clicks the element that matches `selector`, if there is a selector, and waits until the next frame is painted. */
function clickAndWaitForPaint(page, selector) {
  return page.evaluate((target) => {
    if (target) document.querySelector(target).click();
    return new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  }, selector);
}

/** Returns the milliseconds of each step, by step name. */
async function timeReport(browser, jsonFile, htmlFile) {
  const durations = {};
  async function timeStep(name, action) {
    const startTime = performance.now();
    const value = await action();
    durations[name] = performance.now() - startTime;
    return value;
  }
  await using page = await browser.newPage();
  const result = await timeStep('Read', () => readResult(jsonFile));
  await timeStep('Render', () => writeFileSync(htmlFile, renderHtml(result)));
  await timeStep('Load', () => page.goto(pathToFileURL(htmlFile).href).then(() => clickAndWaitForPaint(page)));
  await clickAndWaitForPaint(page, '#to-queries');
  await timeStep('Open a cell', () => clickAndWaitForPaint(page, '.grid button'));
  await clickAndWaitForPaint(page, '#close');
  await timeStep('Filter', () => clickAndWaitForPaint(page, '#filter-0'));
  await timeStep('Show all', () => clickAndWaitForPaint(page, '#filter-all'));
  return durations;
}

export async function runSuite({ caseNames, repeats, signal }) {
  await using browser = await launchChromium();
  const rows = [];
  let stepNames = [];
  for (const { label, ...input } of caseNames.map((name) => CASES[name])) {
    using sandbox = createBenchmarkSandbox();
    const jsonFile = await writeResultFile(sandbox, input, signal);
    const htmlFile = join(sandbox.cwd, 'report.html');
    const trials = await repeatTrial(repeats, () => {
      signal.throwIfAborted();
      return timeReport(browser, jsonFile, htmlFile);
    });
    stepNames = Object.keys(trials[0]);
    const sizes = [jsonFile, htmlFile].map((file) => (statSync(file).size / 1e6).toFixed(2));
    rows.push([label, ...sizes, ...stepNames.map((name) => Math.round(computeMedian(trials, name)))]);
  }
  const table = formatTable(['Result', 'JSON (MB)', 'HTML (MB)', ...stepNames], rows);
  return `Times in milliseconds, in Chromium ${browser.version()}.\n\n${table}`;
}
