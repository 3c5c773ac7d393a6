import type { NextStep } from '../messages/next-step.ts';
import { colors, formatField, formatUnwrappedField, joinLines } from './layout.ts';

export function formatNextStep({ judgement, advice, command }: NextStep): string {
  return joinLines(
    formatField('Result', judgement),
    formatField('Next', advice),
    !!command && colors.cyan(formatUnwrappedField('', command)),
  );
}
