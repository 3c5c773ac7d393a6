import type { GeneratedCases } from './requests.ts';

/** A quality case, independent of any file format. */
export interface Scenario {
  /** Consists of the kind and a number. It becomes a directory name, so it never contains a model's text. */
  name: string;
  request: string;
  expectedReply: string;
  expectedStatus: string;
  /** A write tool that is not listed here must not be called. */
  requiredTools: string[];
  /** The keys are tool names. */
  mockResults: Record<string, string>;
  failingTool?: string;
}

export const SCENARIO_KINDS = { confirmation: 'confirmation', toolFailure: 'tool-failure' };

type GeneratedCase = GeneratedCases['negative'][number] & { status?: string; calls?: string[]; failing_tool?: string };

export function createScenarios(generatedCases: GeneratedCases): Scenario[] {
  const { golden, negative, edge, confirmation, tool_failure, mocks } = generatedCases;
  const convertCases = (kind: string, cases: GeneratedCase[], defaultStatus = ''): Scenario[] =>
    cases.map(({ request, expected, results, status = defaultStatus, calls = [], failing_tool }, index) => ({
      name: `${kind}-${index + 1}`,
      request: request.trim(),
      expectedReply: expected,
      expectedStatus: status,
      requiredTools: calls,
      mockResults: { ...mocks, ...Object.fromEntries(results.map(({ tool, result }) => [tool, result])) },
      failingTool: failing_tool,
    }));
  const toolFailureCases = tool_failure.map(({ error, ...generatedCase }) => ({
    ...generatedCase,
    calls: [...generatedCase.calls, generatedCase.failing_tool],
    results: [...generatedCase.results, { tool: generatedCase.failing_tool, result: error }],
  }));
  return [
    ...convertCases('golden', golden, 'completed'),
    ...convertCases('negative', negative, 'out_of_scope'),
    ...convertCases('edge', edge),
    ...convertCases(SCENARIO_KINDS.confirmation, Object.values(confirmation), 'needs_confirmation'),
    ...convertCases(SCENARIO_KINDS.toolFailure, toolFailureCases),
  ];
}
