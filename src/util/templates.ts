import { join } from 'node:path';
import { Eta, type EtaConfig } from 'eta';
import { PACKAGE_DIRECTORY } from './version.ts';

/** Creates a renderer for one subdirectory of `templates/`. By default, `<%= %>` escapes for HTML and XML. */
export function createTemplateRenderer(
  subdirectory: string,
  config: Partial<EtaConfig> = {},
): (name: string, data: object) => string {
  const eta = new Eta({
    views: join(PACKAGE_DIRECTORY, 'templates', subdirectory),
    cache: true,
    ...config,
  });
  return (name, data) => eta.render(name, data);
}
