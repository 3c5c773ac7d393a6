import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { renderHtml } from '../../src/reporters/html/render-html.ts';
import { CHROMIUM_MISSING_MESSAGE, CHROMIUM_PATH, launchChromium } from '../support/chromium.ts';
import {
  appendToStrings,
  BEST_DESCRIPTION,
  createCheckResult,
  createCollectionResult,
  createComparison,
  createCreatorEval,
  createCreatorLoop,
  createErrorRun,
  createEvalResult,
  createHit,
  createLoopResult,
  createMiss,
  createRow,
  createRunningLoop,
  HTML_INJECTION,
  readSavedResult,
} from '../support/sample-results.ts';
import { createSandbox } from '../support/sandbox.ts';

const isSkipped = !CHROMIUM_PATH && process.env.REQUIRE_CHROMIUM !== '1';
// Vitest shows no console output of a file whose tests are all skipped.
if (isSkipped) process.stderr.write(`\nSkipped the browser tests of the HTML report: ${CHROMIUM_MISSING_MESSAGE}\n`);

const DESKTOP_VIEWPORT = { width: 1280, height: 720 };
const MOBILE_OPTIONS = { viewport: { width: 375, height: 700 } };
const replay = { args: ['--skill-path=skills'], set_args: [] };
const RESULT_FACTORIES = {
  evaluation: () => createCollectionResult(3, { replay }),
  comparison: () => createComparison(createCollectionResult(3), createCollectionResult(3, { model: 'model-b' })),
  loop: () => createLoopResult({ iterations: 10 }),
  check: createCheckResult,
  "skill-creator's evaluation": () => ({ format: 'skill-creator/eval', ...createCreatorEval() }),
  "skill-creator's loop": () => ({ format: 'skill-creator/loop', ...createCreatorLoop() }),
};

describe.skipIf(isSkipped)('in Chromium', () => {
  let browser;
  let sharedPage;
  beforeAll(async () => {
    browser = await launchChromium();
    sharedPage = await browser.newPage({ permissions: ['clipboard-read', 'clipboard-write'] });
  });
  afterAll(() => browser?.close());

  /**
   * Opens a report from a file. The test fails on any script error or Content Security Policy violation. A new page
   * starts a renderer process, so only a test with `preparePage`, whose changes cannot be undone, gets its own.
   */
  async function openReport(result, { viewport = DESKTOP_VIEWPORT, colorScheme = 'light', preparePage } = {}) {
    const sandbox = createSandbox();
    const file = join(sandbox.cwd, 'my report #1.html');
    const writeReport = (next) => writeFileSync(file, renderHtml(next));
    const page = preparePage ? await browser.newPage() : sharedPage;
    await Promise.all([page.setViewportSize(viewport), page.emulateMedia({ colorScheme })]);
    const [requests, errors] = [[], []];
    page.on('request', (request) => requests.push(request.url()));
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    onTestFinished(async () => {
      if (page === sharedPage) for (const event of ['request', 'pageerror', 'console']) page.removeAllListeners(event);
      else await page.close();
      sandbox.remove();
      expect(errors).toEqual([]);
    });
    writeReport(result);
    await preparePage?.(page);
    await page.goto(pathToFileURL(file).href);
    const listVisibleQueries = async () =>
      (await page.locator('.grid .query:visible').allTextContents()).map((query) => query.split(':')[0]);
    const getText = async (selector) => (await page.innerText(selector)).replace(/\s+/g, ' ');
    const getFocusedCell = () =>
      page.evaluate(() => {
        const cell = document.activeElement.closest('td');
        return cell && `${cell.parentElement.textContent.split(':')[0]}, column ${cell.cellIndex}`;
      });
    return { page, file, writeReport, requests, listVisibleQueries, getFocusedCell, getText };
  }

  test.for(Object.keys(RESULT_FACTORIES))(
    '%s: escapes HTML in every string, loads no resources and fits a mobile viewport',
    async (name) => {
      const text = `${HTML_INJECTION}${'w'.repeat(150)}`;
      const { page, requests } = await openReport(appendToStrings(RESULT_FACTORIES[name](), text), MOBILE_OPTIONS);
      await page.evaluate(() => {
        for (const details of document.querySelectorAll('details')) details.open = true;
      });
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
      await page.locator('.grid button').first().click();
      expect(await page.textContent('dialog h2')).toContain(text);
      expect(await page.evaluate(() => document.querySelector('dialog').scrollWidth)).toBeLessThanOrEqual(375);
      expect(await page.locator('img').count()).toBe(0);
      expect(await page.locator('script').count()).toBe(2);
      expect(requests).toEqual([page.url()]);
    },
  );

  test('a cell opens its runs, with their tool calls and replies', async () => {
    const runs = [createMiss({ reply: HTML_INJECTION, reused: true }), createHit('pdf', 2), createHit()];
    const { page } = await openReport(
      createEvalResult([{ ...createRow(HTML_INJECTION, true, runs), note: 'a terse one' }]),
    );
    await page.click('.grid .query');
    expect((await page.innerText('dialog')).replace(/\s+/g, ' ')).toBe(
      [
        `should trigger Close ${HTML_INJECTION} a terse one passed 2 hits in 3 runs`,
        `miss answered without a tool 2.5 s · $0.02 · cached ${HTML_INJECTION}`,
        'hit triggered at turn 2 2.5 s · $0.02 turn 1 Bash ls -la turn 2 Skill pdf',
        'hit triggered at turn 1 2.5 s · $0.02 turn 1 Skill pdf',
      ].join(' '),
    );
  });

  test('the filters and the search narrow the grid together', async () => {
    const { page, listVisibleQueries } = await openReport(createLoopResult({ iterations: 3, train: 5, test: 5 }));
    expect(await listVisibleQueries()).toHaveLength(10);
    await page.getByText('Ever failed').click();
    expect(await listVisibleQueries()).toHaveLength(8);
    await page.getByText('Still failing').click();
    expect(await listVisibleQueries()).toEqual(['Held out 0', 'Held out 1', 'Training 0', 'Training 1']);
    await page.fill('#search', 'TRAINING');
    expect(await listVisibleQueries()).toEqual(['Training 0', 'Training 1']);
    expect(await page.textContent('#visible-count')).toBe('2 of 10 shown');
  });

  test('the search matches words in any order, and a phrase in quotes', async () => {
    const { page, listVisibleQueries } = await openReport(createCollectionResult(3));
    await page.fill('#search', 'INSTEAD task');
    expect(await listVisibleQueries()).toEqual(['Task 1 of skill-0']);
    await page.fill('#search', '"instead task"');
    expect(await page.isVisible('#no-rows')).toBe(true);
  });

  test('a matrix cell, a confusion and a skill filter the grid; a reload keeps the filters, and Back undoes one', async () => {
    const { page, listVisibleQueries, getText } = await openReport(createCollectionResult(3));
    await page.click('.matrix [title="Expected skill-2, triggered skill-2"]');
    expect(await listVisibleQueries()).toEqual(['Task 0 of skill-2', 'Task 1 of skill-2']);
    expect(await getText('.grid tr[id]:visible >> nth=0')).toContain('skill-2 triggered');
    await page.click('#matrix .data-table tbody td');
    expect(await listVisibleQueries()).toEqual(['Task 1 of skill-0']);
    await page.goBack();
    await expect.poll(listVisibleQueries).toHaveLength(2);
    await page.click('[title="Queries of skill-1"]');
    expect(await listVisibleQueries()).toHaveLength(3);
    await page.fill('#search', 'task');
    await page.click('label:has(#filter-0)');
    await page.reload();
    expect(await listVisibleQueries()).toEqual(['Task 1 of skill-0']);
    expect([await page.inputValue('#search'), await getText('#clear-facet')]).toEqual(['task', 'Queries of skill-1']);
    await page.click('label:has(#filter-all)');
    await page.click('#clear-facet');
    expect(await listVisibleQueries()).toHaveLength(6);
  });

  test('a failed query has its replay command, shows a run of another skill as a miss, and Back closes it', async () => {
    const { page, getText } = await openReport(createCollectionResult(3, { replay }));
    expect(await getText('#top')).toMatch(/problem is confusion between skills.* run-loop --skill-path=skills Copy/);
    await page.click('.grid .failed');
    expect(await getText('dialog .outcome')).toBe('failed 0 hits for skill-0 in 2 runs');
    expect(await page.locator('dialog .run .badge').allTextContents()).toEqual(['miss', 'miss']);
    await page.click('#copy-replay-command');
    await page.getByText('Copied').waitFor();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
      "skill-trigger run-eval --skill-path=skills --expected-skill=skill-0 '--query=Task 1 of skill-0'",
    );
    await page.goBack();
    await page.locator('dialog').waitFor({ state: 'hidden' });
    await page.click('.grid .passed');
    expect(await page.isVisible('#replay')).toBe(false);
    await page.click('#close');
    await expect.poll(() => page.evaluate(() => history.state)).toBeNull();
    expect(await page.isVisible('.grid')).toBe(true);
  });

  test('with several models, each column has its own replay command and confusion matrix', async () => {
    const createModel = (model, run) =>
      createEvalResult([createRow('merge', true, [run, run])], {
        names: ['pdf', 'docx'],
        model,
        replay: { args: [`--model=${model}`], set_args: [] },
      });
    const { page, getText, listVisibleQueries } = await openReport(
      createComparison(createModel('a', createHit()), createModel('b', createMiss({ other_skills: ['review'] }))),
    );
    expect(await getText('.judgement')).toMatch(/^On b: .*review triggered instead of pdf/);
    expect(await getText('.matrix >> nth=1')).toContain('review bundled');
    await page.click('.matrix .failure button');
    expect(await listVisibleQueries()).toEqual(['merge']);
    await page.click('.grid .failed');
    expect(await getText('#replay-command')).toContain('--model=b');
  });

  test('errors and unmeasured queries are separate from failures, and the next step resumes', async () => {
    const rows = [
      createRow('false', false, [createHit(), createHit()]),
      createRow('error', true, [createErrorRun()]),
      createRow('unmeasured', true, []),
      createRow('quiet', false, [createMiss(), createMiss()]),
    ];
    const { page, getText, listVisibleQueries } = await openReport(createEvalResult(rows, { replay }));
    expect(await getText('#top')).toMatch(/2 queries without a verdict.* run-eval --skill-path=skills Copy/);
    expect(await page.locator('.grid button').allTextContents()).toEqual(['0/2', '0/0', '0/0', '2/2']);
    await page.click('label:has-text("No verdict")');
    expect(await listVisibleQueries()).toEqual(['error', 'unmeasured']);
    await page.click('.grid button:visible');
    expect(await getText('dialog .run')).toContain('error the stream ended early');
  });

  test('a passing check is green, and has no findings', async () => {
    const evaluation = createEvalResult([createRow('merge', true, [createHit(), createHit()])]);
    const models = [{ model: 'model-a', changes: [], findings: [], evaluation }];
    const { page, getText } = await openReport(createCheckResult({ status: 'passed', problems: [], models }));
    expect(await getText('.page-summary.success')).toMatch(/no regression/i);
    expect(await page.locator('main :is(.failure, .failed)').count()).toBe(0);
  });

  test('a loop marks the queries that only the original passes, and replays them with the best description', async () => {
    const result = createLoopResult({ replay });
    const { query, should_trigger } = result.history[0].train_results[10];
    result.history[result.best_iteration - 1].train_results[10] = createRow(query, should_trigger, [
      createMiss(),
      createMiss(),
    ]);
    const { page, getText, listVisibleQueries } = await openReport(result);
    await page.click('label:has-text("Now failing")');
    expect(await listVisibleQueries()).toEqual(['Training 10']);
    expect(await getText('.grid .badge')).toBe('passed before');
    await page.click('.grid .failed:visible');
    expect(await getText('#replay-command')).toContain(`--description=${BEST_DESCRIPTION}`);
  });

  test('forge says which failures were repaired, and shows code spans without backticks', async () => {
    const result = readSavedResult('forge');
    const [attempt] = result.attempts;
    const createFailure = (subject) => ({
      kind: 'missed_trigger',
      subject,
      reason: '`scan` triggered',
      replay: 'a.md',
    });
    const { query } = attempt.verification.triggers.results[0];
    result.attempts = [
      { ...attempt, failures: [createFailure(query), createFailure('book it')] },
      { ...attempt, attempt: 1, failures: [createFailure('book it')] },
    ];
    const { getText } = await openReport(result);
    expect(await getText('#failures .list')).toBe(
      `still fails book it missed trigger: scan triggered repaired ${query} missed trigger: scan triggered`,
    );
  });

  test('on a narrow screen the matrix keeps its row names, and a long query is whole', async () => {
    const result = createCollectionResult(15);
    result.results.push(createRow('word '.repeat(60), true, [createMiss(), createMiss()], 'skill-0'));
    const { page } = await openReport(result, MOBILE_OPTIONS);
    await page.locator('.matrix').evaluate(({ parentElement }) => parentElement.scrollTo(1000, 0));
    expect((await page.locator('.matrix tbody th').first().boundingBox()).x).toBeGreaterThan(0);
    const query = page.locator('.query', { hasText: 'word' });
    expect(await query.evaluate((element) => element.scrollHeight - element.clientHeight)).toBe(0);
  });

  test('with 200 skills, the confusions replace the matrix and still filter the grid', async () => {
    const names = Array.from({ length: 200 }, (_, index) => `skill-${index}`);
    const rows = names.map((name, index) => {
      const run = index === 150 ? createMiss({ other_skills: ['skill-7'] }) : createHit(name);
      return createRow(`Task of ${name}`, true, [run, run], name);
    });
    const { page, listVisibleQueries } = await openReport(createEvalResult(rows, { names }), MOBILE_OPTIONS);
    expect(await page.locator('.matrix').count()).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
    await page.click('#matrix [data-facet]');
    expect(await listVisibleQueries()).toEqual(['Task of skill-150']);
  });

  test('the keyboard filters, moves through the grid, opens a cell and returns to it', async () => {
    const { page, getFocusedCell } = await openReport(createLoopResult({ iterations: 3 }));
    const pressKeys = async (...keys) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    await page.focus('#copy');
    await pressKeys('Tab', 'ArrowRight', 'ArrowRight', 'Tab', 'Tab');
    expect(await getFocusedCell()).toBe('Held out 0, column 1');
    await pressKeys('ArrowRight', 'ArrowDown', 'ArrowDown');
    expect(await getFocusedCell()).toBe('Training 0, column 2');
    await pressKeys('Enter');
    expect(await page.innerText('dialog')).toMatch(/^Iteration 2 · should trigger.*Training 0.*failed 0 hits in 2/s);
    await pressKeys('Escape');
    expect(await getFocusedCell()).toBe('Training 0, column 2');
    await pressKeys('End');
    expect(await getFocusedCell()).toBe('Training 1, column 2');
    await pressKeys('Tab', 'Enter');
    expect(await page.locator('#candidates details[open]').count()).toBe(1);
  });

  test('the copy button copies the best description exactly', async () => {
    const best_description = `${BEST_DESCRIPTION}\n  ${HTML_INJECTION}`;
    const { page } = await openReport(createLoopResult({ best_description }));
    await page.click('#copy');
    await page.getByText('Copied').waitFor();
    expect((await page.evaluate(() => navigator.clipboard.readText())).replaceAll('\r', '')).toBe(best_description);
  });

  test('without a clipboard, the copy button selects the description', async () => {
    const { page } = await openReport(createLoopResult(), {
      preparePage: (newPage) => newPage.addInitScript(() => delete Navigator.prototype.clipboard),
    });
    await page.click('#copy');
    expect(await page.evaluate(() => getSelection().toString().trim())).toBe(BEST_DESCRIPTION);
  });

  test.for(['light', 'dark'])('in the %s scheme all text has a contrast of 4.5 or more', async (colorScheme) => {
    const { page } = await openReport(createLoopResult({ stamp: { ...createLoopResult().stamp, simulated: true } }), {
      colorScheme,
    });
    const { backgroundLuminance, minContrast } = await page.evaluate(() => {
      const computeLuminance = (color) =>
        [0.2126, 0.7152, 0.0722].reduce(
          (sum, weight, index) => sum + weight * ((color.match(/\d+/g)[index] / 255 + 0.055) / 1.055) ** 2.4,
          0.05,
        );
      const getBackgroundLuminance = (element) => {
        const color = getComputedStyle(element).backgroundColor;
        return color.startsWith('rgba') ? getBackgroundLuminance(element.parentElement) : computeLuminance(color);
      };
      const ratios = [...document.querySelectorAll('main *')].map(
        (element) => computeLuminance(getComputedStyle(element).color) / getBackgroundLuminance(element),
      );
      return {
        backgroundLuminance: getBackgroundLuminance(document.body),
        minContrast: Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio))),
      };
    });
    expect(backgroundLuminance > 0.5).toBe(colorScheme === 'light');
    expect(minContrast).toBeGreaterThanOrEqual(4.5);
  });

  describe('the page of a running loop', () => {
    const sizes = { train: 40, test: 30 };
    const openLiveReport = (result) => openReport(result, { preparePage: (page) => page.clock.install() });
    /** Skips the page's poll interval until `getValue` returns a truthy value. */
    const skipTimeUntil = (page, getValue) =>
      expect.poll(() => page.clock.fastForward(2000).then(getValue), { timeout: 30_000 }).toBeTruthy();
    const waitForHeadline = (page, text) =>
      skipTimeUntil(page, () => page.locator('.headline', { hasText: text }).count());

    test('updates from its file, and preserves the scroll position, the filter and the open dialog', async () => {
      const { page, writeReport, listVisibleQueries, getFocusedCell } = await openLiveReport(
        createRunningLoop(0, sizes),
      );
      writeReport(createRunningLoop(1, sizes));
      await waitForHeadline(page, '1 of at most');
      await page.fill('#search', 'training');
      const cell = page.locator('tr', { hasText: 'Training 20:' }).locator('button').first();
      await cell.click();
      const { y } = await cell.boundingBox();

      // A diff, a chart and the scores appear above the grid.
      writeReport(createLoopResult({ iterations: 2, ...sizes }));
      await waitForHeadline(page, 'held-out queries passed');
      expect(Math.abs((await cell.boundingBox()).y - y)).toBeLessThan(2);
      expect(await listVisibleQueries()).toHaveLength(40);
      expect(await page.innerText('dialog[open] h2')).toContain('Training 20:');
      await page.keyboard.press('Escape');
      await expect.poll(getFocusedCell, { timeout: 30_000 }).toBe('Training 20, column 1');
      await page.keyboard.press('ArrowRight');
      await page.keyboard.press('Enter');
      expect(await page.innerText('dialog')).toContain('Iteration 2');
    });

    test('preserves the selected filter, an expanded candidate and the caret in the search input', async () => {
      const { page, writeReport, listVisibleQueries } = await openLiveReport(createRunningLoop(2));
      await page.click('#candidate-2-1 summary');
      await page.getByText('Still failing').click();
      await page.fill('#search', 'hed');
      await page.keyboard.press('ArrowLeft');
      writeReport(createRunningLoop(3));
      await waitForHeadline(page, '3 of at most');
      await page.keyboard.type('l');
      expect(await listVisibleQueries()).toEqual(['Held out 0', 'Held out 1']);
      expect(await page.locator('#candidate-2-1[open]').count()).toBe(1);
    });

    test('continues polling while the file is missing, and stops after the loop has ended', async () => {
      const { page, file, writeReport, requests } = await openLiveReport(createRunningLoop(1));
      let hasRequestFailed = false;
      page.on('requestfailed', () => {
        hasRequestFailed = true;
      });
      rmSync(file);
      await skipTimeUntil(page, () => hasRequestFailed);
      writeReport(createLoopResult());
      await waitForHeadline(page, 'held-out queries passed');
      await skipTimeUntil(page, async () => (await page.locator('iframe').count()) === 0);
      const requestCount = requests.length;
      await page.clock.runFor(60_000);
      expect(await page.locator('iframe').count()).toBe(0);
      expect(requests).toHaveLength(requestCount);
    });
  });
});
