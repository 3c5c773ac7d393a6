// The data that the templates in `templates/html` receive. The compiler does not check templates, so no property of a
// view is optional: a test renders every page and fails when a template reads a property that does not exist.

import type { Interval, Summary } from '../../formats/evaluation.ts';
import type { Candidate } from '../../formats/loop.ts';
import type { TrendView } from './trend-view.ts';
import type { DiffSegment } from './word-diff.ts';

/** Also a CSS class, which sets the colors of an element. */
export type Severity = 'success' | 'failure' | 'warning' | 'neutral';

export interface Page {
  /** Such as `Evaluation`. */
  reportType: string;
  title: string;
  summary: PageSummary;
  isSimulated: boolean;
  /** The page polls its own file for updates. */
  isLive: boolean;
  notes: string[];
  /** An `undefined` section is omitted. */
  sections: (Section | undefined)[];
}

export interface PageSummary {
  severity: Severity;
  headline: string;
  details: string[];
}

export interface SectionHeading {
  /** Unique in the page, and stable across the snapshots of a live page. */
  id: string;
  title: string;
  subtitle?: string;
}

/** Maps the name of each section template to the type of its `it.view`. */
interface SectionViews {
  candidates: { iteration: number; candidates: CandidateView[] }[];
  changes: ChangeView[];
  chart: ChartView;
  'confusion-matrix': ConfusionMatrixView[];
  description: { idSuffix: string; description: string; diff: DiffSegment[] | undefined };
  'description-history': { iteration: number; description: string; isBest: boolean }[];
  findings: FindingGroupView[];
  glossary: MetadataRow[];
  items: ListItemView[];
  metadata: MetadataGroup[];
  outcomes: { label: string | undefined; hitsByTurn: BarView[]; missesByCause: BarView[] }[];
  'query-grid': QueryGridView;
  remedies: RemedyView[];
  'routing-rule': { text: string; isAccepted: boolean; candidates: { text: string; reason: string }[] };
  scores: { metrics: MetricView[]; isBeforeAndAfter: boolean };
  'skill-scores': SkillScoresView;
  table: { headers: string[]; rows: string[][] };
  trend: TrendView;
}

export type Section = {
  [Template in keyof SectionViews]: SectionHeading & { template: Template; view: SectionViews[Template] };
}[keyof SectionViews];

export interface CandidateView {
  /** The status of the candidate, or `best`. */
  badge: Candidate['fate'] | 'best';
  severity: Severity;
  reason: string;
  description: string;
  queryCount: number;
  failedQueries: string[];
}

export interface ChangeView {
  skill: string;
  kind: string;
  keys: string[];
  location: { file: string; line: number } | undefined;
  diff: DiffSegment[] | undefined;
}

/** Each `x` is a fraction of the chart's width. */
export interface ChartView {
  series: {
    id: 'train' | 'test';
    title: string;
    points: { iteration: number; x: number; passRate: number; label: string }[];
  }[];
  ticks: { iteration: number; x: number; isBest: boolean; isMeasured: boolean; isLabeled: boolean }[];
  showPointLabels: boolean;
}

/** A null skill means "no skill". */
export interface ConfusionCellView {
  expectedSkill: string | null;
  predictedSkill: string | null;
  queryCount: number;
  misclassifiedCount: number;
  facet: string;
  /** Selects only the misclassified queries. */
  failureFacet: string;
}

export interface ConfusionMatrixView {
  label: string | undefined;
  misclassifications: ConfusionCellView[];
  bundledSkills: string[];
  /** Undefined when there are too many skills for a table. */
  table:
    | {
        predictedSkills: (string | null)[];
        rows: { expectedSkill: string | null; cells: (ConfusionCellView | undefined)[] }[];
      }
    | undefined;
}

export interface FindingGroupView {
  severity: Severity;
  title: string;
  definition: string;
  isOpen: boolean;
  findings: {
    query: string;
    shouldTrigger: boolean;
    expectation: string;
    predictedSkill: string | undefined;
    reason: string;
    /** Whether each retest run passed, for each listing. Empty without a retest. */
    retests: { label: string; passes: boolean[] }[];
  }[];
}

export interface ListItemView {
  severity: Severity;
  badge: string;
  title: string;
  text: string;
  /** An item with details can be expanded. */
  details: MetadataRow[] | undefined;
}

export interface RemedyView {
  severity: Severity;
  badge: string;
  title: string;
  paragraphs: string[];
  /** The text that the Copy button copies. */
  remedy: string;
}

/** A row without a value is omitted. */
export type MetadataRow = [name: string, value: string | null | undefined];

export interface MetadataGroup {
  title: string;
  rows: MetadataRow[];
}

export interface BarView {
  label: string;
  runCount: number;
  ratio: number;
}

export interface MetricView {
  name: string;
  definition: string;
  estimates: { label: string | undefined; value: number | null; interval: Interval | null }[];
}

export interface SkillScoresView {
  /** Undefined for a single model. */
  modelNames: string[] | undefined;
  /** `summaries` has one element for each model. */
  skills: { name: string; description: string; facet: string; summaries: (Summary | undefined)[] }[];
  untestedSkills: string[];
  skillsWithoutPositiveQueries: string[];
}

/** Counts queries, whereas a `Summary` counts labels. */
export interface QueryCounts {
  passed: number;
  failed: number;
  total: number;
}

export interface QueryGridView {
  /** Also a CSS class. */
  variant: 'single-column' | 'by-model' | 'by-iteration';
  columns: { label: string; title: string; className: string }[];
  groups: { title: string; rows: QueryRowView[]; countsByColumn: QueryCounts[] }[];
  rowCount: number;
  filters: { label: string; rowCount: number }[];
  /** Embedded as JSON. `run-dialog.js` parses it when a cell is first opened. */
  runData: { rows: Record<string, QueryRowData>; distinctRuns: RunView[] };
}

export interface QueryRowView {
  id: string;
  query: string;
  shouldTrigger: boolean;
  expectation: string;
  /** Why the query failed, or which skill triggered. */
  reason: string | undefined;
  reasonSeverity: Severity;
  badges: string[];
  filterIndexes: number[];
  facets: string[];
  cells: ({ status: 'passed' | 'failed' | 'inconclusive'; correctCount: number; runCount: number } | undefined)[];
}

export interface QueryRowData {
  note: string | undefined;
  conversation: string | undefined;
  /** `runs` is undefined for skill-creator's results. Each `runIndex` refers to `distinctRuns`. */
  cells: (
    | { summary: string; command: string | undefined; runs: [runIndex: number, usage: string][] | undefined }
    | undefined
  )[];
}

export interface RunView {
  outcome: string;
  severity: Severity;
  reason: string;
  toolCalls: [turn: number, tool: string, detail: string][];
  reply: string;
}
