import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { data, Evaluator, Lexer, Parser } from '@actions/expressions';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { ROOT } from '../../support/sandbox.ts';

const readJobs = (name) => parse(readFileSync(join(ROOT, 'docs/workflows', name), 'utf8')).jobs;

function evaluateCondition(condition, github) {
  const expression = new Parser(new Lexer(condition).lex().tokens, ['github'], []).parse();
  const contexts = JSON.parse(JSON.stringify({ github: { repository: 'team/skills', ...github } }), data.reviver);
  return new Evaluator(expression, contexts).evaluate().value;
}

const createPush = (actor) => ({ actor, event_name: 'push', event: {} });
const createPullRequest = (actor, repo) => ({
  actor,
  event_name: 'pull_request',
  event: { pull_request: { head: { repo } } },
});

test.each([
  ['a push', createPush('member'), 'changed'],
  ['a pull request', createPullRequest('member', { full_name: 'team/skills', fork: false }), 'changed'],
  ['a pull request inside a fork', createPullRequest('member', { full_name: 'team/skills', fork: true }), 'changed'],
  ['a pull request from a fork', createPullRequest('guest', { full_name: 'guest/skills', fork: true }), 'frozen'],
  ['a pull request from the parent', createPullRequest('guest', { full_name: 'parent/skills', fork: false }), 'frozen'],
  ['a pull request from a deleted fork', createPullRequest('guest', null), 'frozen'],
  ["Dependabot's pull request", createPullRequest('dependabot[bot]', { full_name: 'team/skills' }), 'frozen'],
  ['the schedule', { actor: 'member', event_name: 'schedule', event: {} }, 'full'],
  ['a schedule that Dependabot edited', { actor: 'dependabot[bot]', event_name: 'schedule', event: {} }, 'full'],
  ['a manual start', { actor: 'member', event_name: 'workflow_dispatch', event: {} }, 'full'],
  ["Dependabot's push", createPush('dependabot[bot]'), 'frozen'],
])('triggers.yml runs exactly one job for %s', (_, github, expectedJob) => {
  const jobs = Object.entries(readJobs('triggers.yml')).filter(([, job]) => evaluateCondition(job.if, github));
  expect(jobs.map(([name]) => name)).toEqual([expectedJob]);
});

test('shards.yml does not measure a push by Dependabot', () => {
  const { measure } = readJobs('shards.yml');
  expect(['member', 'dependabot[bot]'].map((actor) => evaluateCondition(measure.if, createPush(actor)))).toEqual([
    true,
    false,
  ]);
});

test.each(['docs/workflows/shards.yml', 'docs/reference/api.md'])(
  'the npm command in %s allows its git URL',
  (file) => {
    const [command] = /\bnp[mx] .*(github:|git\+).*/.exec(readFileSync(join(ROOT, file), 'utf8'));
    expect(command).toMatch(/--allow-git=root .*(github:|git\+)/);
  },
);
