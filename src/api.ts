import * as checkFeature from './features/check/index.ts';
import { CHECK_OPTIONS } from './features/check/options.ts';
import * as compareFeature from './features/compare/index.ts';
import { COMPARE_VARIANTS_OPTIONS } from './features/compare/options.ts';
import * as curateFeature from './features/curate/index.ts';
import { CURATE_OPTIONS, RESTORE_OPTIONS } from './features/curate/options.ts';
import * as diagnoseFeature from './features/diagnose/index.ts';
import { DIAGNOSE_OPTIONS } from './features/diagnose/options.ts';
import * as forgeFeature from './features/forge/index.ts';
import { FORGE_OPTIONS } from './features/forge/options.ts';
import * as harvestFeature from './features/harvest/index.ts';
import { HARVEST_QUERIES_OPTIONS, HARVEST_SKILLS_OPTIONS } from './features/harvest/options.ts';
import * as inspectFeature from './features/inspect/index.ts';
import { INSPECT_HOSTS_OPTIONS, INSPECT_OPTIONS } from './features/inspect/options.ts';
import * as packFeature from './features/pack/index.ts';
import { PACK_OPTIONS } from './features/pack/options.ts';
import * as reportFeature from './features/report/index.ts';
import { TRENDS_OPTIONS } from './features/report/options.ts';
import * as reviewFeature from './features/review/index.ts';
import { REVIEW_OPTIONS } from './features/review/options.ts';
import * as runEvalFeature from './features/run-eval/index.ts';
import {
  COMPARE_MODELS_OPTIONS,
  LOAD_EVAL_SET_OPTIONS,
  RUN_EVAL_OPTIONS,
  TRY_QUERY_OPTIONS,
} from './features/run-eval/options.ts';
import * as runLoopFeature from './features/run-loop/index.ts';
import { RUN_LOOP_OPTIONS } from './features/run-loop/options.ts';
import * as suggestFeature from './features/suggest/index.ts';
import { SUGGEST_OPTIONS } from './features/suggest/options.ts';
import { defineApiFunction } from './util/api-function.ts';

/** Measures how often each query triggers a skill. */
export const runEval = defineApiFunction(RUN_EVAL_OPTIONS, runEvalFeature.runEval, ['rows']);
/** Measures the same queries on each host and model, under one cost limit. */
export const compareModels = defineApiFunction(COMPARE_MODELS_OPTIONS, runEvalFeature.compareModels, ['rows']);
/** Returns the upper bound on the runs and cost of `runEval` or `compareModels`. Consumes no tokens. */
export const planEval = defineApiFunction({ ...RUN_EVAL_OPTIONS, ...COMPARE_MODELS_OPTIONS }, runEvalFeature.planEval, [
  'rows',
]);
/** Finds, validates and labels eval sets as `runEval` does. Starts no process. */
export const loadEvalSet = defineApiFunction(LOAD_EVAL_SET_OPTIONS, runEvalFeature.loadEvalSet, ['rows']);
/** Runs one query once, without an eval set. */
export const tryQuery = defineApiFunction(TRY_QUERY_OPTIONS, runEvalFeature.tryQuery);
/** Finds the parts of the user's own configuration that keep a skill from triggering. */
export const diagnose = defineApiFunction(DIAGNOSE_OPTIONS, diagnoseFeature.diagnose);
/** Returns the upper bound on the runs and cost of `diagnose`. Consumes no tokens. */
export const planDiagnosis = defineApiFunction(DIAGNOSE_OPTIONS, diagnoseFeature.planDiagnosis);
/** Measures the same queries in the current state and in each variant, and tests each difference. */
export const compareVariants = defineApiFunction(COMPARE_VARIANTS_OPTIONS, compareFeature.compareVariants, [
  'variants',
  'rows',
]);
/** Validates the variants, and returns the runs and cost of `compareVariants`. Consumes no tokens. */
export const planVariantComparison = defineApiFunction(COMPARE_VARIANTS_OPTIONS, compareFeature.planVariantComparison, [
  'variants',
  'rows',
]);
/** Searches for a description with which the held-out queries pass. Modifies no file. */
export const runLoop = defineApiFunction(RUN_LOOP_OPTIONS, runLoopFeature.runLoop, ['rows']);
/** Returns the upper bound on the runs and cost of `runLoop`. Consumes no tokens. */
export const planLoop = defineApiFunction(RUN_LOOP_OPTIONS, runLoopFeature.planLoop, ['rows']);
/** Compares triggering with a committed baseline, or writes that baseline. */
export const check = defineApiFunction(CHECK_OPTIONS, checkFeature.check);
/** Returns the upper bound on the runs and cost of `check`, without retests. Consumes no tokens. */
export const planCheck = defineApiFunction(CHECK_OPTIONS, checkFeature.planCheck);
/** Reads saved results, and returns each skill's scores over time. Consumes no tokens. */
export const readTrends = defineApiFunction(TRENDS_OPTIONS, reportFeature.readTrends);
/** Returns the listing entry of each skill and its problems. Consumes no tokens. */
export const inspect = defineApiFunction(INSPECT_OPTIONS, inspectFeature.inspect);
/** Returns how each host lists each skill. Consumes no tokens. */
export const inspectHosts = defineApiFunction(INSPECT_HOSTS_OPTIONS, inspectFeature.inspectHosts);
/** Generates labeled queries for a skill and adds them to its eval set, or creates the missing eval sets of a collection. */
export const suggest = defineApiFunction(SUGGEST_OPTIONS, suggestFeature.suggest);
/** Validates the eval sets, and returns the upper bound on the requests and cost of `suggest`. Consumes no tokens. */
export const planSuggestions = defineApiFunction(SUGGEST_OPTIONS, suggestFeature.planSuggestions);
/** Serves a page on loopback for editing eval sets, and resolves when the review ends. Consumes no tokens. */
export const review = defineApiFunction(REVIEW_OPTIONS, reviewFeature.review);
/** Proposes eval queries from the prompts in transcripts. Makes no network request. */
export const harvestQueries = defineApiFunction(HARVEST_QUERIES_OPTIONS, harvestFeature.harvestQueries);
/** Drafts and measures skills for the repeated tasks in transcripts. */
export const harvestSkills = defineApiFunction(HARVEST_SKILLS_OPTIONS, harvestFeature.harvestSkills);
/** Returns the upper bound on the runs and cost of `harvestSkills`. Consumes no tokens, and saves no state. */
export const planSkillHarvest = defineApiFunction(HARVEST_SKILLS_OPTIONS, harvestFeature.planSkillHarvest);
/** Reports the usage of each skill, and plans changes. With `apply`, also makes them. */
export const curate = defineApiFunction(CURATE_OPTIONS, curateFeature.curate);
/** Undoes the last `curate` with `apply`. */
export const restoreSkills = defineApiFunction(RESTORE_OPTIONS, curateFeature.restoreSkills);
/** Runs the release checks on a skill, and archives it if they pass. */
export const pack = defineApiFunction(PACK_OPTIONS, packFeature.pack);
/** Runs the static checks, and returns the upper bound on the runs and cost of `pack`. Consumes no tokens. */
export const planPack = defineApiFunction(PACK_OPTIONS, packFeature.planPack);
/** Generates a skill from a requirement file, repairs it, and archives it if it passes. */
export const forge = defineApiFunction(FORGE_OPTIONS, forgeFeature.forge);
/** Returns the upper bound on the runs and cost of `forge`, with every repair. Consumes no tokens. */
export const planForge = defineApiFunction(FORGE_OPTIONS, forgeFeature.planForge);
