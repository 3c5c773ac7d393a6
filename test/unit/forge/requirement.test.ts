import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { readRequirement } from '../../../src/features/forge/requirement.ts';
import { UserError } from '../../../src/util/errors.ts';
import { REQUIREMENT } from '../../support/forge-data.ts';
import { createSandbox, ROOT } from '../../support/sandbox.ts';

function createReader() {
  const sandbox = createSandbox();
  onTestFinished(sandbox.remove);
  return async (text) => {
    sandbox.writeFiles({ 'r.yaml': text });
    return readRequirement(join(sandbox.cwd, 'r.yaml')).requirement;
  };
}

test.each(readdirSync(join(ROOT, 'examples')))('the example %s is a valid requirement', (file) => {
  expect(`${readRequirement(join(ROOT, 'examples', file)).requirement.name}.yaml`).toBe(file);
});

test('accepts a BOM and CRLF, preserves trailing zeros in the version, and applies strict default thresholds', async () => {
  const parseRequirement = createReader();
  expect(await parseRequirement(`\ufeff${REQUIREMENT.replaceAll('\n', '\r\n')}`)).toEqual(
    await parseRequirement(REQUIREMENT),
  );
  expect(await parseRequirement(REQUIREMENT.replace('write', 'Write'))).toEqual(await parseRequirement(REQUIREMENT));
  expect(await parseRequirement(REQUIREMENT.replace('1.0.0', '1.10'))).toMatchObject({
    version: '1.10',
    quality_gate: { min_pass_rate: 0.8, min_recall: 0.9, min_schema_valid_rate: 1, max_tool_error_rate: 0 },
  });
});

test.each([
  ['name: rooms', 'name: ../rooms', 'line 1: name must be lower-case'],
  ['version: 1.0.0', 'version: 1/../2', 'line 2: version must be like'],
  ['version: 1.0.0\n', '', 'line 1: version is missing'],
  ['meeting rooms', 'rooms: any', 'line 3: not valid YAML'],
  ['meeting rooms', 'rooms and never fails', 'line 3: description makes a claim that no test can verify'],
  ['Books meeting rooms', '', 'line 3: description is empty'],
  ['version: ', 'version:\u00a0', 'line 2: a no-break space follows the colon'],
  ['Book a room', 'Book room #12', 'line 5: " #" starts a YAML comment'],
  ['Book a room', 'Rooms: book one', 'line 5: goals[0] must be text'],
  ['non_goals', 'non-goals', 'line 6: ["non-goals"] is not a valid key. The valid keys are name,'],
  ['  - Catering\n', '', 'line 6: non_goals must be a list'],
  ['name: book', 'name: ../book', 'line 9: tools[0].name must be letters'],
  ['    type: write\n', '', 'line 9: tools[0].type is missing'],
  ['safety', '  - { name: Book, type: read, description: x }\nsafety', 'line 12: tools[1].name is also the name'],
  ['Ask first', `Use ghp_${'a1B2'.repeat(9)}`, 'line 13: this looks like a secret'],
  ['0.8', '80', 'line 15: quality_gate.min_pass_rate must be a number from 0 to 1'],
  ['min_pass_rate', 'min_passrate', 'line 15: quality_gate.min_passrate is not a valid key'],
  [REQUIREMENT, '', 'line 1: the file must be a mapping of keys to values'],
])('replacing %j with %j is rejected with its line number', async (original, replacement, message) => {
  await expect(createReader()(REQUIREMENT.replace(original, replacement))).rejects.toThrow(message);
});

test('any edit results in a requirement, or in an error with a line number', async () => {
  const parseRequirement = createReader();
  const insertedText = fc.string({ unit: fc.constantFrom(...' \n\t:-#[]{}&*!|>"\'?,x1'), maxLength: 4 });
  const property = fc.asyncProperty(
    fc.nat(REQUIREMENT.length),
    fc.nat(20),
    insertedText,
    async (index, deleteCount, text) => {
      const outcome = await parseRequirement(
        REQUIREMENT.slice(0, index) + text + REQUIREMENT.slice(index + deleteCount),
      ).catch((error) => error);
      return outcome instanceof Error
        ? outcome instanceof UserError && /, line \d+: /.test(outcome.message)
        : 'name' in outcome;
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
