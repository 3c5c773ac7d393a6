import { hash } from 'node:crypto';
import { OUTPUT_MARK } from '../../formats/output-mark.ts';
import { hashJson } from '../../util/hash.ts';
import { createTemplateRenderer } from '../../util/templates.ts';
import { formatCount, formatInterval, formatPercent, SIMULATED_NOTICE } from '../../util/text/format.ts';
import type { NextStep } from '../messages/next-step.ts';
import type { Page } from './views.ts';

const STYLE_FILES = ['page.css', 'charts.css', 'trend.css', 'query-grid.css'];
/** Concatenated into one module, so they share a scope. */
const SCRIPT_FILES = ['copy-button.js', 'query-grid.js', 'query-filters.js', 'run-dialog.js', 'live-update.js'];

const renderTemplate = createTemplateRenderer('html');

/** Section templates receive these functions as `it.helpers`. */
const TEMPLATE_HELPERS = {
  formatCount,
  formatInterval,
  formatPercent,
  /** Escapes `<`, because `</script>` and `<!--` would change how the enclosing script element is parsed. */
  serializeJson: (value: unknown) => JSON.stringify(value).replaceAll('<', '\\u003c'),
};

/** Concatenates `files`, and computes the hash source that allows them in the Content Security Policy. */
function bundleAssets(files: string[]): { code: string; hashSource: string } {
  // A browser normalizes CRLF to LF before it computes the hash.
  const code = files.map((file) => renderTemplate(file, {}).replaceAll('\r\n', '\n')).join('\n');
  return { code, hashSource: `'sha256-${hash('sha256', code, 'base64')}'` };
}

export function renderPage(page: Page, nextStep?: NextStep): string {
  const style = bundleAssets(STYLE_FILES);
  const script = bundleAssets(SCRIPT_FILES);
  const contentSecurityPolicy = [
    "default-src 'none'",
    `style-src ${style.hashSource}`,
    `script-src ${script.hashSource}`,
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    ...(page.isLive ? ["frame-src 'self' file:"] : []),
  ].join('; ');
  const mainHtml = renderTemplate('main', {
    page,
    nextStep,
    sections: page.sections.filter(Boolean),
    simulatedNotice: SIMULATED_NOTICE,
    helpers: TEMPLATE_HELPERS,
  });
  return renderTemplate('page', {
    page,
    outputMark: OUTPUT_MARK,
    contentSecurityPolicy,
    style: style.code,
    script: script.code,
    mainHtml,
    revision: hashJson(mainHtml),
  });
}
