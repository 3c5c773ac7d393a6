import { redactResult } from '../../formats/redact.ts';
import type { SavedResult } from '../../formats/select.ts';
import { getReportedNextStep } from '../messages/next-step.ts';
import { buildCheckPage } from './pages/check.ts';
import { buildDiagnosisPage } from './pages/diagnosis.ts';
import { buildEvaluationPage } from './pages/evaluation.ts';
import { buildLoopPage } from './pages/loop.ts';
import { buildReleasePage } from './pages/release.ts';
import { buildCreatorEvalPage, buildCreatorLoopPage } from './pages/skill-creator.ts';
import { buildVariantComparisonPage } from './pages/variant-comparison.ts';
import { renderPage } from './render-page.ts';
import { buildGlossarySection } from './sections/glossary.ts';
import type { Page } from './views.ts';

function buildResultPage(result: SavedResult): Page {
  switch (result.format) {
    case 'skill-trigger/eval':
      return buildEvaluationPage([result]);
    case 'skill-trigger/comparison':
      return buildEvaluationPage(result.models);
    case 'skill-trigger/loop':
      return buildLoopPage(result);
    case 'skill-trigger/check':
      return buildCheckPage(result);
    case 'skill-trigger/diagnosis':
      return buildDiagnosisPage(result);
    case 'skill-trigger/variant-comparison':
      return buildVariantComparisonPage(result);
    case 'skill-trigger/pack':
    case 'skill-trigger/forge':
      return buildReleasePage(result);
    case 'skill-creator/eval':
      return buildCreatorEvalPage(result);
    case 'skill-creator/loop':
      return buildCreatorLoopPage(result);
  }
}

export function buildPage(result: SavedResult): Page {
  const page = buildResultPage(result);
  if (!page.sections.some((section) => section?.template === 'query-grid')) return page;
  return { ...page, sections: [...page.sections, buildGlossarySection(result.format.endsWith('/loop'))] };
}

/** Renders a self-contained page. The page of a `running` loop updates itself whenever its file is rewritten. */
export function renderHtml(result: SavedResult): string {
  const redactedResult = redactResult(result);
  return renderPage(buildPage(redactedResult), getReportedNextStep(redactedResult));
}
