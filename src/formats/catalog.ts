import type { z } from 'zod';
import { baselineSchema } from './baseline.ts';
import { checkResultSchema } from './check.ts';
import { commandSummarySchema } from './command-summary.ts';
import {
  archiveStateSchema,
  curationSchema,
  restorationSchema,
  snapshotManifestSchema,
  usageStateSchema,
} from './curate.ts';
import { diagnosisSchema } from './diagnosis.ts';
import { comparisonSchema, evalResultSchema, queryTrialSchema, runPlanSchema } from './evaluation.ts';
import { queriesStateSchema, queryHarvestSchema, skillHarvestSchema, skillsStateSchema } from './harvest.ts';
import { hostInspectionSchema } from './host-inspection.ts';
import { inspectionSchema } from './inspect.ts';
import { loopResultSchema } from './loop.ts';
import {
  forgeResultSchema,
  forgeSummarySchema,
  packageInfoSchema,
  packageMetricsSchema,
  packResultSchema,
} from './release.ts';
import { reviewResultSchema } from './review.ts';
import { suggestResultSchema } from './suggest.ts';
import { trendsSchema } from './trends.ts';
import { variantComparisonSchema } from './variant-comparison.ts';

export interface FormatEntry {
  /** The value of the `format` field, or `plan`, which has no such field. */
  name: string;
  /** `result` is the output of a command, `file` is a file for users, and `state` is internal. */
  category: 'result' | 'file' | 'state';
  /** The command or file that contains the format, as Markdown. */
  source: string;
  schema: z.ZodObject;
}

function createEntry(category: FormatEntry['category'], source: string, schema: z.ZodObject): FormatEntry {
  return { name: schema.shape.format?.value ?? 'plan', category, source, schema };
}

/** Every stored or printed JSON format, for the reference page and for tests. Importing it builds every schema. */
export const FORMATS: FormatEntry[] = [
  createEntry('result', '`run-eval`', evalResultSchema),
  createEntry('result', '`run-eval` with several models or hosts', comparisonSchema),
  createEntry('result', '`run-eval --query`', queryTrialSchema),
  createEntry('result', '`--dry-run`', runPlanSchema),
  createEntry('result', '`--summary`', commandSummarySchema),
  createEntry('result', '`diagnose`', diagnosisSchema),
  createEntry('result', '`compare`', variantComparisonSchema),
  createEntry('result', '`run-loop`', loopResultSchema),
  createEntry('result', '`check`', checkResultSchema),
  createEntry('result', '`report` over several results', trendsSchema),
  createEntry('result', '`inspect`', inspectionSchema),
  createEntry('result', '`inspect --host`', hostInspectionSchema),
  createEntry('result', '`suggest`', suggestResultSchema),
  createEntry('result', '`review`', reviewResultSchema),
  createEntry('result', '`harvest queries`', queryHarvestSchema),
  createEntry('result', '`harvest skills`', skillHarvestSchema),
  createEntry('result', '`curate`', curationSchema),
  createEntry('result', '`curate --restore`', restorationSchema),
  createEntry('result', '`pack`', packResultSchema),
  createEntry('result', '`forge`', forgeResultSchema),
  createEntry('file', '`*.baseline.json`', baselineSchema),
  createEntry('file', '`summary.json` of `forge`', forgeSummarySchema),
  createEntry('file', '`package-info.json` in a package', packageInfoSchema),
  createEntry('file', '`verification/metrics.json` in a package', packageMetricsSchema),
  createEntry('state', '`queries.state.json`', queriesStateSchema),
  createEntry('state', '`skills.state.json`', skillsStateSchema),
  createEntry('state', '`usage.state.json`', usageStateSchema),
  createEntry('state', '`archive.state.json`', archiveStateSchema),
  createEntry('state', '`changes.json` in a snapshot', snapshotManifestSchema),
];
