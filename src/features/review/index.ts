export { formatFilterArguments } from '../../session/skill-filter.ts';
export type { ReviewEvent, ReviewOptions } from './options.ts';
export { review } from './review.ts';
