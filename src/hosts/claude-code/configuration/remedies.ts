import { join } from 'node:path';
import type { RoutingSettings } from '../../../formats/routing-settings.ts';
import type { HostRemedies } from '../../../runner/host-configuration.ts';
import { getConfigDirectory } from '../settings.ts';
import { DEFAULT_BUDGET_FRACTION } from './capture-listing.ts';

const BUDGET_VARIABLE = 'SLASH_COMMAND_TOOL_CHAR_BUDGET';

/** The variable takes precedence over the fraction. */
function scaleListingBudget(routingSettings: RoutingSettings[], factor: number): RoutingSettings {
  const readVariable = ({ values }: RoutingSettings) => Number(Object(values.env)[BUDGET_VARIABLE]);
  const readFraction = ({ values }: RoutingSettings) => Number(values.skillListingBudgetFraction);
  const variableSource = routingSettings.findLast(readVariable);
  if (variableSource)
    return { ...variableSource, values: { env: { [BUDGET_VARIABLE]: String(readVariable(variableSource) * factor) } } };
  const source = routingSettings.findLast(readFraction);
  const fraction = Math.min(1, (source ? readFraction(source) : DEFAULT_BUDGET_FRACTION) * factor);
  return {
    ...(source ?? { file: join(getConfigDirectory(), 'settings.json'), scope: 'personal' }),
    values: { skillListingBudgetFraction: Number(fraction.toPrecision(3)) },
  };
}

export const remedies: HostRemedies = {
  scaleListingBudget,
  formatListingOverride: (skillName) => `${JSON.stringify(skillName)}: "on"`,
  getPluginDisableCommand: (pluginName) => ['claude', 'plugin', 'disable', pluginName],
};
