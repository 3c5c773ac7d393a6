export { diagnose, planDiagnosis } from './diagnose.ts';
export type { DiagnoseOptions } from './options.ts';
