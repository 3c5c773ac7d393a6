import { join } from 'node:path';
import type { Suggestion } from '../../formats/suggest.ts';
import {
  escapeMarkdown,
  formatInlineCode,
  formatTable,
  joinBlocks,
  MARKDOWN_MARK,
} from '../../reporters/markdown/syntax.ts';
import type { StructuredOutputRequest } from '../../runner/structured-output.ts';
import { generateStructuredOutput } from '../../runner/structured-output.ts';
import type { Session } from '../../session/session.ts';
import { SKILL_FILE } from '../../skills/directories.ts';
import { parseSkill } from '../../skills/read-skill.ts';
import type { Skill } from '../../skills/skill.ts';
import { toYaml } from '../../skills/yaml.ts';
import type { FileTree } from '../../util/file-tree.ts';
import { writeFileAtomically } from '../../util/files.ts';
import { awaitAll } from '../../util/promises.ts';
import { formatCount } from '../../util/text/format.ts';
import { suggestQueries } from '../suggest/index.ts';
import { buildCaseFiles } from './case-files.ts';
import type { ForgeOptions } from './options.ts';
import type { Draft, GeneratedCases, Spec } from './requests.ts';
import { buildCasesRequest, buildDraftRequest, buildSpecRequest } from './requests.ts';
import type { Requirement } from './requirement.ts';
import type { Scenario } from './scenarios.ts';
import { createScenarios } from './scenarios.ts';
import { formatRules, formatScope } from './skill-files.ts';

export interface GeneratedTests {
  suggestions: Suggestion[];
  generatedCases: GeneratedCases;
  scenarios: Scenario[];
  evalFiles: FileTree;
}

/** Everything that is generated before the first verification. Repairs modify only `draft`. */
export interface GeneratedSkill extends GeneratedTests {
  spec: Spec;
  draft: Draft;
}

export async function generateAnswer<Answer>(
  session: Session,
  { rewriteModel }: ForgeOptions,
  request: StructuredOutputRequest<Answer>,
): Promise<Answer> {
  return (await generateStructuredOutput(session, { ...request, model: rewriteModel })).answer;
}

/** Creates a skill that contains only text from the requirement, as the input for generating queries. */
export function createOutlineSkill(requirement: Requirement): Skill {
  const source = `---\ndescription: ${toYaml(requirement.description)}\n---\n${formatScope(requirement)}`;
  return parseSkill(source, join(requirement.name, SKILL_FILE));
}

function renderCaseList(skillName: string, scenarios: Scenario[], queries: Suggestion[], isSimulated: boolean): string {
  return joinBlocks(
    MARKDOWN_MARK,
    `# Cases of ${skillName}`,
    isSimulated ? 'Simulated: derived from the requirement by fixed rules.' : 'A model wrote and labeled these cases.',
    formatTable(
      ['Case', 'Status', 'Request', 'Expected'],
      scenarios.map(({ name, expectedStatus, request, expectedReply }) => [
        name,
        formatInlineCode(expectedStatus),
        escapeMarkdown(request),
        escapeMarkdown(expectedReply),
      ]),
    ),
    formatTable(
      ['Should trigger', 'Query'],
      queries.map(({ query, should_trigger }) => [should_trigger ? 'yes' : 'no', escapeMarkdown(query)]),
    ),
  );
}

/** Converts the model's answers to the files of `evals/`, and writes a readable list of them to `listFile`. */
export function assembleTests(
  session: Session,
  requirement: Requirement,
  spec: Spec,
  { suggestions, generatedCases }: Pick<GeneratedTests, 'suggestions' | 'generatedCases'>,
  listFile: string,
): GeneratedTests {
  const queries = suggestions.map(({ query, should_trigger, note }) => ({ query, should_trigger, note }));
  const scenarios = createScenarios(generatedCases);
  writeFileAtomically(listFile, renderCaseList(requirement.name, scenarios, suggestions, session.isSimulated));
  const message = `${formatCount(queries.length, 'query')} and ${formatCount(scenarios.length, 'quality case')}`;
  session.emitEvent({ type: 'step', name: 'Cases', message });
  return {
    suggestions,
    generatedCases,
    scenarios,
    evalFiles: buildCaseFiles(requirement, spec, generatedCases, queries),
  };
}

/** The queries and cases are generated from the requirement, without access to the draft that they will test. */
export async function generateSkill(
  session: Session,
  requirement: Requirement,
  competitors: Skill[],
  resultsDirectory: string,
  options: ForgeOptions,
): Promise<GeneratedSkill> {
  const emitStep = (name: string, message: string) => session.emitEvent({ type: 'step', name, message });

  emitStep('Spec', 'writing the output contract, tool boundaries and failure behavior');
  const spec = await generateAnswer(session, options, buildSpecRequest(requirement));
  const rules = formatRules(requirement, spec);
  writeFileAtomically(
    join(resultsDirectory, 'spec.md'),
    joinBlocks(MARKDOWN_MARK, `# Spec of ${requirement.name}`, formatScope(requirement).trim(), rules.trim()),
  );

  emitStep('Draft', 'writing the skill, its queries and its cases');
  const [draft, suggestions, generatedCases] = await awaitAll([
    generateAnswer(session, options, buildDraftRequest(requirement, rules)),
    suggestQueries(session, createOutlineSkill(requirement), competitors, options),
    generateAnswer(session, options, buildCasesRequest(requirement, spec)),
  ]);
  const listFile = join(resultsDirectory, 'cases.md');
  return { spec, draft, ...assembleTests(session, requirement, spec, { suggestions, generatedCases }, listFile) };
}
