import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { captureRequestPair } from '../../support/differential.ts';
import { createSkillFile } from '../../support/eval-data.ts';
import { callBash, getToolResults, respondByTurn } from '../../support/model.ts';
import { setUpSandbox } from '../../support/setup.ts';

test("a project's output style and main agent shape the request, without the agent's hooks and servers", async () => {
  const sandbox = await setUpSandbox();
  const markerFile = join(sandbox.root, 'marker');
  const writeAgent = (keys) =>
    sandbox.writeFiles({
      '.claude/agents/clerk.md': `---\nname: clerk\ndescription: Files papers\nmodel: sonnet\n${keys}---\nYou are a clerk.`,
    });
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: 'command', command: `touch ${markerFile}` }] }] };
  const mcpServers = [{ local: { command: 'touch', args: [markerFile] } }];
  writeAgent(`hooks: ${JSON.stringify(hooks)}\nmcpServers: ${JSON.stringify(mcpServers)}\ninitialPrompt: Start here\n`);
  sandbox.writeFiles({
    '.claude/skills/pdf/SKILL.md': createSkillFile('Merge PDFs'),
    '.claude/output-styles/terse.md': '---\nname: Terse\ndescription: Short\n---\nAnswer in five words.',
    '.claude/settings.json': { agent: 'clerk', outputStyle: 'Terse' },
  });
  const args = ['.claude/skills/pdf', '--fixture=.'];
  const { actual, expected, stderr } = await captureRequestPair(sandbox, { args, preparePlain: () => writeAgent('') });
  expect(actual).toEqual(expected);
  for (const text of ['You are a clerk.', 'Answer in five words.']) expect(JSON.stringify(actual)).toContain(text);
  expect(existsSync(markerFile)).toBe(false);
  expect(stderr).not.toContain('Not included');
});

test("a run leaves no tool output and no plugin usage record in the user's state", async () => {
  const sandbox = await setUpSandbox(
    {
      'office/.claude-plugin/plugin.json': { name: 'office' },
      'office/skills/pdf/SKILL.md': createSkillFile('Merge PDFs'),
      'app/long.txt': 'A line of the project\n'.repeat(5000),
    },
    respondByTurn({ read: [callBash('cat long.txt')] }),
  );
  const record = { usageCount: 0, lastUsedAt: 1 };
  sandbox.writeHomeFiles({ '.claude.json': { pluginUsage: { 'mine@inline': record } } });
  await sandbox.runCli(['run-eval', 'office/skills/pdf', '--fixture=app', '--query=read']);
  expect(getToolResults(sandbox.model.requests[1])[0]).toContain('tool-results');
  expect(readdirSync(join(sandbox.home, '.claude/projects'), { recursive: true })).toEqual([]);
  const { pluginUsage } = JSON.parse(sandbox.readFile(join(sandbox.home, '.claude.json')));
  expect(Object.entries(pluginUsage).filter(([id]) => id.endsWith('@inline'))).toEqual([['mine@inline', record]]);
});
