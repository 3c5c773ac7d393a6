import { expect, test } from 'vitest';
import { validateFormat } from '../../../src/formats/read-format.ts';
import { packResultSchema } from '../../../src/formats/release.ts';
import { readFixtureJson } from '../../support/v1-fixtures.ts';

test.each(['min_schema_valid_rate', 'max_unsupported_claim_rate', 'max_tool_error_rate'])(
  'the optional threshold %s must be a ratio',
  (name) => {
    const result = readFixtureJson('results/pack.json');
    result.verification.thresholds[name] = 'invalid';
    expect(() => validateFormat('results.json', result, packResultSchema)).toThrow(
      `results.json, verification.thresholds.${name}: expected number, received string.`,
    );
  },
);
