export { compareVariants, planVariantComparison } from './compare.ts';
export type { CompareVariantsOptions, VariantOptions } from './options.ts';
