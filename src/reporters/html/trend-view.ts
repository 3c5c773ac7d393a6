import type { Interval } from '../../formats/evaluation.ts';
import type { DiffSegment } from './word-diff.ts';

/** Each `x` is a fraction of the chart's width. */
export interface TrendView {
  lines: { id: string; title: string; points: { x: number; value: number; interval: Interval; label: string }[] }[];
  hasPointMarkers: boolean;
  /** One row of marks for each kind of change. */
  lanes: { title: string; marks: { x: number; label: string }[] }[];
  /** Of the first and the last result. */
  dates: string[];
  /** The latest of `eventCount` results with changes. */
  events: { title: string; scores: string; changes: string[]; diff: DiffSegment[] | undefined; file: string }[];
  eventCount: number;
}
