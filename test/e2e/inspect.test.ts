import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createNumberedSkills, createSkillFiles, runInspect } from '../support/inspect.ts';
import { setUpSandbox } from '../support/setup.ts';

test('a valid skill is shown with its share of the budget, with no login and no request', async () => {
  const sandbox = await setUpSandbox({
    ...createSkillFiles('skills', 'mail', 'Sorts <mail>'),
    ...createSkillFiles('skills', 'other', 'A #1'),
  });
  const { exitCode, result, stderr } = await runInspect(sandbox, ['skills/mail'], {
    env: { ANTHROPIC_API_KEY: undefined },
  });
  expect(exitCode).toBe(0);
  expect(result).toMatchObject({
    format: 'skill-trigger/inspect',
    version: 1,
    skills: [{ name: 'mail', file: 'skills/mail/SKILL.md', entry: '- mail: Sorts &lt;mail&gt;', share: 26 / 30_000 }],
    listing: { budget: 30_000 },
    findings: [{ kind: 'no-queries' }],
  });
  expect(result.others).toContainEqual({ name: 'other', source: 'skill', characters: 10, share: 10 / 30_000 });
  expect(stderr).toContain('Model sees   - mail: Sorts &lt;mail&gt;');
  expect(sandbox.model.requests).toEqual([]);
  expect([sandbox.home, sandbox.tmp].flatMap((directory) => readdirSync(directory))).toEqual([]);
});

test('a listing that overflows only on a 200k model is advice, with the budget that the host applies there', async () => {
  const sandbox = await setUpSandbox(createNumberedSkills('skills', 4, 900));
  const { result } = await runInspect(sandbox);
  const { message } = result.findings.find(({ kind }) => kind === 'small-context');
  const { listing } = (await runInspect(sandbox, ['--model', /--model (.+)\.$/.exec(message)[1]])).result;
  expect(listing.needed).toBeGreaterThan(listing.budget);
  expect(message).toContain(`allows ${listing.budget.toLocaleString('en')}`);
});
