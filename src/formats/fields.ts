import { z } from 'zod';

export const countSchema = z.int().nonnegative();
export const amountSchema = z.number().nonnegative();
export const ratioSchema = z.number().min(0).max(1);
export const stringListSchema = z.array(z.string());
export const notesSchema = stringListSchema.describe('Warnings and other messages for the user.');
export const simulatedSchema = z.boolean().describe('Whether the simulated model of `--offline` was used.');
export const hostSchema = z.string().optional().describe('The agent CLI. Absent means `claude-code`.');
export const hostOptionsSchema = stringListSchema.optional().describe('The values of `--host-option` for this host.');

/** Returns the `format` and `version` fields that every JSON document starts with. */
export function createHeaderShape<const Name extends string>(name: Name) {
  return { format: z.literal(`skill-trigger/${name}` as const), version: z.literal(1) };
}

/** Returns an enum of the keys of `meanings`, with a description that explains each value. */
export function createEnumSchema<const Value extends string>(meanings: Record<Value, string>) {
  const description = Object.entries(meanings).map(([value, meaning]) => `\`${value}\`: ${meaning}.`);
  return z.enum(Object.keys(meanings) as Value[]).describe(description.join(' '));
}
