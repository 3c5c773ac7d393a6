import { z } from 'zod';
import type { QueryResult } from '../../../formats/evaluation.ts';
import type { RuleLine } from '../../../formats/routing-rule.ts';
import type { Skill } from '../../../skills/skill.ts';
import { removeQueries } from '../query-overlap.ts';
import type { PromptContext } from '../requests.ts';
import { createConcernsSchema, getSkillData, getTrainingData } from '../requests.ts';
import { MAX_LINE_LENGTH, MAX_LINES_PER_SKILL } from './validate-rule.ts';

function listSkillData(context: PromptContext, skills: Skill[]) {
  return skills.map((skill) => ({
    ...getSkillData(context, skill),
    description: removeQueries(skill.routing.description, context.hiddenQueries),
  }));
}

export function buildRuleRequest(context: PromptContext, skills: Skill[], trainResults: QueryResult[]) {
  const descriptions = new Map(skills.map(({ listedName, routing }) => [listedName, routing.description]));
  const results = trainResults.filter(({ skill }) => descriptions.has(skill));
  const lineSchema = z.object({ skill: z.enum([...descriptions.keys()]), text: z.string() });
  return {
    role: 'rule-writer',
    data: {
      ...getTrainingData(context, { descriptions, results, previousCandidates: [] }),
      skills: listSkillData(context, skills),
      maxLines: MAX_LINES_PER_SKILL,
      maxCharacters: MAX_LINE_LENGTH,
    },
    schema: z.object({ routing_rules: z.array(z.object({ lines: z.array(lineSchema) })).min(1) }),
  };
}

export function buildRuleReviewRequest(context: PromptContext, skills: Skill[], proposals: RuleLine[][]) {
  const candidates = proposals.map((lines, candidate) => ({
    candidate,
    lines: lines.map(({ text }) => removeQueries(text, context.hiddenQueries)),
  }));
  return {
    role: 'rule-reviewer',
    data: { skills: listSkillData(context, skills), candidates },
    schema: createConcernsSchema(proposals.length),
  };
}
