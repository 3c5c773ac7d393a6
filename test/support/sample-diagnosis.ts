import { readSavedResult } from './sample-results.ts';

/** A diagnosis with one competitor, in which `text` is the query and the competitor's name. */
export function createDiagnosis(text = 'scan-tools') {
  const { stamp, spend } = readSavedResult('eval');
  const step = {
    phase: 'baseline',
    label: 'Your configuration',
    removed: [],
    triggers: 0,
    runs: 5,
    other_skills: [text],
  };
  const steps = [step, { ...step, label: `Without ${text}`, removed: [text], triggers: 5, other_skills: [] }];
  const cause = {
    kind: 'competitor',
    name: text,
    file: `skills/${text}/SKILL.md`,
    line: 3,
    explanation: `${text} triggers instead of pdf.`,
    queries: [text],
    confirmation: { with: { triggers: 0, runs: 6 }, without: { triggers: 6, runs: 6 } },
    action: 'Add this sentence to its description:',
    remedy: `Do not use it for ${text}.`,
  };
  return {
    format: 'skill-trigger/diagnosis',
    version: 1,
    skill_name: 'pdf',
    installed: true,
    status: 'explained',
    causes: [cause],
    queries: [{ query: text, status: 'explained', steps }],
    next_steps: [{ reason: '1 hook was not tested.', command: `skill-trigger diagnose pdf --query ${text} --hooks` }],
    stamp,
    spend,
    notes: [],
  };
}
