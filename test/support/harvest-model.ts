import { callSkill, getSchemaKey, replyWithStructuredOutput, replyWithText } from './model.ts';

export const DRAFT = {
  worth_keeping: true,
  why: 'it takes six steps',
  name: 'rotate-certs',
  description: 'Rotates certificates',
  body: '1. Rotate them.',
};

const SUGGESTIONS = [
  { query: 'please rotate our keys', should_trigger: true, why: 'a rotation request' },
  { query: 'what is a certificate?', should_trigger: false, why: 'a question' },
];

/** Returns a script that drafts `draft`, and for a query with "rotate" calls the skill whose description starts with "Rotates". */
export function createHarvestScript(draft = DRAFT) {
  return (request) => {
    const schemaKey = getSchemaKey(request);
    if (schemaKey) return replyWithStructuredOutput(schemaKey === 'queries' ? { queries: SUGGESTIONS } : draft);
    const name = /^- (\S+): Rotates/m.exec(request.listing)?.[1];
    return name && request.query.includes('rotate') && request.turn === 1 ? callSkill(name) : replyWithText('Done.');
  };
}
