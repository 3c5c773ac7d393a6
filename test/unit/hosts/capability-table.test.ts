import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { HOST_IDS } from '../../../src/formats/hosts.ts';
import { loadHostAdapter } from '../../../src/session/host-registry.ts';

const CAPABILITY_ROWS = {
  workspaceReads: 'Reads the workspace first',
  caseFiles: "A row's `files`",
  priorMessages: 'Earlier messages, `--after`',
  instructions: '`--instructions`',
  effort: '`--effort`',
  fullRun: '`--full-run`',
  projectSettings: '`--project-settings`',
  installed: '`--installed`',
  hooks: '`--hooks`',
  hookText: '`--hook-text`',
};

const rows = readFileSync(new URL('../../../docs/reference/hosts.md', import.meta.url), 'utf8')
  .split('\n')
  .filter((line) => line.startsWith('|'))
  .map((line) => line.split('|').map((cell) => cell.trim()));

test.each(HOST_IDS)('the table of hosts has what the adapter of %s declares', async (id) => {
  const { capabilities, installation, reportsCost } = await loadHostAdapter(id);
  const columnIndex = rows.find(([, name]) => name === '`--host`').indexOf(`\`${id}\``);
  const cells = Object.fromEntries(rows.map((row) => [row[1], row[columnIndex]]));
  const formatBoolean = (value) => (value ? 'yes' : 'no');
  expect(cells).toMatchObject({
    Package: `\`${installation.installCommand.split(' ').at(-1)}\``,
    'Minimum version': installation.minVersion,
    'Reports cost': reportsCost ? expect.stringMatching(/^(yes|If )/) : 'no',
    ...Object.fromEntries(
      Object.entries(capabilities).map(([name, value]) => [CAPABILITY_ROWS[name], formatBoolean(value)]),
    ),
  });
});
