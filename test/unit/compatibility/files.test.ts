import { globSync, mkdtempDisposableSync, readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { extractSync } from 'tar';
import { expect, test } from 'vitest';
import { readBaseline } from '../../../src/features/check/baseline.ts';
import { mergeResults } from '../../../src/features/report/merge-results.ts';
import { baselineSchema, migrateBaseline } from '../../../src/formats/baseline.ts';
import { FORMATS } from '../../../src/formats/catalog.ts';
import { snapshotManifestSchema } from '../../../src/formats/curate.ts';
import { runPlanSchema, runSchema } from '../../../src/formats/evaluation.ts';
import { proposalSchema } from '../../../src/formats/harvest.ts';
import { readFormat } from '../../../src/formats/read-format.ts';
import { caseRunSchema } from '../../../src/formats/release.ts';
import { renderHtml } from '../../../src/reporters/html/render-html.ts';
import { renderJunit } from '../../../src/reporters/junit.ts';
import { renderMarkdown } from '../../../src/reporters/markdown/render-markdown.ts';
import { formatCheck } from '../../../src/reporters/terminal/check.ts';
import { formatCuration, formatRestoration } from '../../../src/reporters/terminal/curate.ts';
import { formatComparison, formatEvaluation, formatQueryTrial } from '../../../src/reporters/terminal/evaluation.ts';
import { formatQueryHarvest, formatSkillHarvest } from '../../../src/reporters/terminal/harvest.ts';
import { formatInspection } from '../../../src/reporters/terminal/inspect.ts';
import { formatLoop } from '../../../src/reporters/terminal/loop.ts';
import { formatRelease } from '../../../src/reporters/terminal/release.ts';
import { formatSuggestions } from '../../../src/reporters/terminal/suggest.ts';
import { readResult } from '../../../src/results/read-result.ts';
import { RunCache } from '../../../src/runner/run-cache.ts';
import { toJson } from '../../../src/util/files.ts';
import {
  getFixturePath,
  HASHES,
  parseJsonLines,
  readFixtureJson,
  readFixtureText,
  useFixtureClock,
} from '../../support/v1-fixtures.ts';

/** A format that is newer than the first release has its fixture beside the `v1` directory. */
const JSON_PATTERNS = ['baseline.json', '{package,results,state}/*.json', '../*-v1.json'];
const JSON_FILES = globSync(JSON_PATTERNS, { cwd: getFixturePath() }).sort();
const SAVED_RESULTS = [
  'eval',
  'shard-1',
  'shard-2',
  'comparison',
  'loop',
  'check-update',
  'check-findings',
  'pack',
  'forge',
];
const MISSING_VALUE = /\bundefined\b|\bNaN\b|\[object/;

const readSavedResult = (name) => readResult(getFixturePath(`results/${name}.json`));

test.each(JSON_FILES.filter((path) => path !== 'baseline.json'))(
  '%s is parsed with no field removed or added',
  (path) => {
    const data = readFixtureJson(path);
    const { schema } = FORMATS.find(({ name }) => name === data.format);
    expect(readFormat(getFixturePath(path), 1, schema)).toStrictEqual(data);
  },
);

test('every format has a fixture', () => {
  const names = new Set([...JSON_FILES.map((path) => readFixtureJson(path).format), 'plan', 'skill-trigger/snapshot']);
  expect(names).toEqual(new Set(FORMATS.map(({ name }) => name)));
});

test('the plan and the runs of the event log are parsed unchanged', () => {
  const events = Map.groupBy(parseJsonLines(readFixtureText('results/loop-events.jsonl')), ({ type }) => type);
  for (const { version, at, type, ...plan } of events.get('plan'))
    expect(runPlanSchema.parse(plan)).toStrictEqual(plan);
  for (const { run } of events.get('run')) expect(runSchema.parse(run)).toStrictEqual(run);
});

test('the proposals are parsed unchanged', () => {
  const proposals = parseJsonLines(readFixtureText('state/proposals.jsonl'));
  expect(proposals).toHaveLength(2);
  expect(proposals.map((proposal) => proposalSchema.parse(proposal))).toStrictEqual(proposals);
});

test('the snapshot manifest is parsed unchanged', () => {
  const [snapshot] = globSync(getFixturePath('state/snapshots/*.tar.gz'));
  using directory = mkdtempDisposableSync(join(tmpdir(), 'st-test-'));
  extractSync({ file: snapshot, cwd: directory.path });
  const manifest = JSON.parse(readFileSync(join(directory.path, 'changes.json'), 'utf8'));
  expect(snapshotManifestSchema.parse(manifest)).toStrictEqual(manifest);
});

test('the migration of a baseline changes no byte other than its version', () => {
  const baseline = baselineSchema.parse(migrateBaseline(readFixtureJson('baseline.json')));
  expect(toJson(baseline)).toBe(readFixtureText('baseline.json').replace('"version": 1', '"version": 2'));
  expect(readBaseline(getFixturePath('baseline.json'))).toStrictEqual(readFixtureJson('baseline.json').models);
});

test.each(readdirSync(getFixturePath('cache/runs')))('every record of the cache file %s is read unchanged', (file) => {
  useFixtureClock();
  const namespace = basename(file, '.jsonl');
  const isListedIn = ({ cases }) => cases.some(({ expected }) => expected === namespace);
  const cache = new RunCache(getFixturePath('cache'), false, expect.unreachable);
  const records = parseJsonLines(readFixtureText(`cache/runs/${file}`));
  expect(records).not.toHaveLength(0);
  for (const { key, value } of records) {
    expect(cache.getValue({ namespace, key })).toStrictEqual(value);
    if (isListedIn(HASHES.runCacheFile)) expect(runSchema.parse(value)).toStrictEqual(value);
    if (isListedIn(HASHES.qualityCaseCacheFile)) expect(caseRunSchema.parse(value.run)).toStrictEqual(value.run);
  }
});

test.each(SAVED_RESULTS)('the %s result is read unchanged, and renders as HTML, Markdown and JUnit', (name) => {
  const result = readSavedResult(name);
  expect(result).toStrictEqual(readFixtureJson(`results/${name}.json`));
  for (const text of [renderHtml(result).match(/<main.*<\/main>/s)[0], renderMarkdown(result), renderJunit(result)]) {
    expect(text).toMatch(/\w/);
    expect(text).not.toMatch(MISSING_VALUE);
  }
});

test.each([
  ['eval', (result) => formatEvaluation(result, true), 'merge these PDF files'],
  ['comparison', formatComparison, 'haiku'],
  ['query', formatQueryTrial, 'merge these PDF files'],
  ['loop', (result) => formatLoop(result, new Map(), true), 'merge these PDF files'],
  ['check-update', (result) => formatCheck(result, true), 'baseline.json'],
  ['check-findings', (result) => formatCheck(result, true), 'merge these PDF files'],
  ['inspect', (result) => formatInspection(result, true), 'pdf'],
  ['suggest', (result) => formatSuggestions(result, { evalArguments: [] }), 'suggested.json'],
  ['harvest-queries', formatQueryHarvest, 'announce the latest product updates'],
  ['harvest-skills', formatSkillHarvest, 'renew-staging-certificates'],
  ['curate', formatCuration, 'release-notes'],
  ['restore', formatRestoration, 'release-notes'],
  ['pack', (result) => formatRelease(result, true), 'pdf-1.0.0.zip'],
  ['forge', (result) => formatRelease(result, true), 'Precision'],
])('the %s result renders in the terminal', (name, formatResult, expectedText) => {
  const text = formatResult(readFixtureJson(`results/${name}.json`));
  expect(text).toContain(expectedText);
  expect(text).not.toMatch(MISSING_VALUE);
});

test('the shards merge to the scores of the unsharded evaluation', () => {
  const merged = mergeResults(['shard-1', 'shard-2'].map((name) => ({ file: name, result: readSavedResult(name) })));
  expect(merged.summary).toEqual(readSavedResult('eval').summary);
});
