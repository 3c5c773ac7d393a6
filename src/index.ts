export * from './api.ts';
export type { EvalSetRow } from './eval-sets/inline-rows.ts';
export type { EvalQuery } from './eval-sets/query.ts';
export type { CheckOptions } from './features/check/index.ts';
export type { CompareVariantsOptions, VariantOptions } from './features/compare/index.ts';
export type { CurateOptions, RestoreOptions } from './features/curate/index.ts';
export type { DiagnoseOptions } from './features/diagnose/index.ts';
export type { ForgeOptions } from './features/forge/index.ts';
export type { HarvestQueriesOptions, HarvestSkillsOptions } from './features/harvest/index.ts';
export type { InspectHostsOptions, InspectOptions } from './features/inspect/index.ts';
export type { PackOptions, ReleaseEvent } from './features/pack/index.ts';
export type { TrendsOptions } from './features/report/index.ts';
export { mergeResults } from './features/report/index.ts';
export type { ReviewEvent, ReviewOptions } from './features/review/index.ts';
export type {
  CompareOptions,
  LoadEvalSetOptions,
  LoadedEvalSet,
  RunEvalOptions,
  TryQueryOptions,
} from './features/run-eval/index.ts';
export type { LoopEvent, RunLoopOptions } from './features/run-loop/index.ts';
export type { SuggestOptions } from './features/suggest/index.ts';
export type { Change, CheckResult, Finding, FindingKind, ModelCheck } from './formats/check.ts';
export type { CuratedSkill, Curation, Restoration } from './formats/curate.ts';
export type { DiagnosedQuery, Diagnosis, DiagnosisCause, DiagnosisStep } from './formats/diagnosis.ts';
export type {
  Comparison,
  ConfusionCell,
  EvalResult,
  Interval,
  MissKind,
  Outcome,
  QueryResult,
  QueryTrial,
  Run,
  RunMetadata,
  RunPlan,
  SkillScore,
  Summary,
  ToolCall,
  UsageSummary,
} from './formats/evaluation.ts';
export type { QueryHarvest, SkillHarvest } from './formats/harvest.ts';
export type { HostEntry, HostInspection, HostListing } from './formats/host-inspection.ts';
export type { InspectedSkill, InspectFinding, Inspection } from './formats/inspect.ts';
export type {
  BeforeAndAfter,
  Candidate,
  ExitReason,
  Iteration,
  LoopResult,
  LoopSkill,
  ScoredResults,
} from './formats/loop.ts';
export type { Difference, PairedTest } from './formats/paired-test.ts';
export type {
  CaseResult,
  CaseRun,
  FailureKind,
  ForgeAttempt,
  ForgeFailure,
  ForgeResult,
  Metric,
  Metrics,
  PackResult,
  ReleaseCheck,
  ReleaseResult,
  ReleaseStatus,
  StaticProblem,
  Thresholds,
  Verification,
} from './formats/release.ts';
export type { ReviewedFile, ReviewResult } from './formats/review.ts';
export type { RoutingRule, RuleLine } from './formats/routing-rule.ts';
export type { SavedResult } from './formats/select.ts';
export type { Suggestion, SuggestResult } from './formats/suggest.ts';
export type { TrendChange, TrendPoint, TrendSeries, Trends } from './formats/trends.ts';
export type { VariantComparison, VariantResult } from './formats/variant-comparison.ts';
export { renderTrendsHtml } from './reporters/html/pages/trends.ts';
export { renderHtml } from './reporters/html/render-html.ts';
export { renderJunit } from './reporters/junit.ts';
export { renderMarkdown } from './reporters/markdown/render-markdown.ts';
export { renderTrendsMarkdown } from './reporters/markdown/trends.ts';
export { readResult } from './results/read-result.ts';
export type { ProgressEvent } from './runner/progress.ts';
export type { SamplingOptions, SessionOptions, SkillSelectionOptions } from './session/options.ts';
export type { ApiOptions } from './util/api-function.ts';
export { UserError } from './util/errors.ts';
