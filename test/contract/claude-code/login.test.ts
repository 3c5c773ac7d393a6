import { expect, test } from 'vitest';
import { setUpManagedSettings } from '../../support/managed-settings.ts';
import { setUpSandbox } from '../../support/setup.ts';
import { getTokens, setUpSubscription } from '../../support/subscription.ts';

const FILES = { '.claude/skills/pdf/SKILL.md': '---\ndescription: Merge PDFs\n---\n' };
const PDF_OFF = { skillOverrides: { pdf: 'off' } };

test('a subscription refreshes its token, and fetches feature flags and server-managed settings', async () => {
  const sandbox = await setUpSandbox(FILES);
  const provider = await setUpSubscription(sandbox, { isTokenExpired: true, managedSettings: PDF_OFF });

  const { stdout } = await sandbox.runClaude(['-p', 'hello']);

  expect(stdout).toBe('Done.');
  const [{ headers, listing }] = sandbox.model.requests;
  expect(headers.authorization).toBe(`Bearer ${getTokens(1).accessToken}`);
  expect(listing).not.toContain('- pdf');
  expect(JSON.parse(sandbox.readFile(`${sandbox.home}/.claude.json`)).cachedGrowthBookFeatures).toEqual(
    provider.featureFlags,
  );
});

test('managed settings apply with any setting sources', async (context) => {
  const sandbox = await setUpSandbox(FILES);
  const managed = setUpManagedSettings(context, sandbox, { 'managed-settings.json': PDF_OFF });

  const { stdout } = await managed.runClaude(['-p', 'hello', '--setting-sources', 'project']);

  expect(stdout).toBe('Done.');
  expect(sandbox.model.requests[0].listing).not.toContain('- pdf');
});
