import type { ListingEntry } from '../../skills/listing-entry.ts';
import type { MessagesRequest } from './protocol.ts';
import { getTexts } from './protocol.ts';

const HEADING = 'The following skills are available for use with the Skill tool:';

/** Extracts the last listing of a request. CLAUDE.md and the query precede it, and can quote another. */
export function extractListing(request: MessagesRequest): ListingEntry[] {
  const block = request.messages
    .flatMap(({ content }) => getTexts(content))
    .findLast((text) => text.includes(`${HEADING}\n\n- `));
  if (!block) return [];
  const [body = ''] = block
    .slice(block.lastIndexOf(`${HEADING}\n\n- `) + HEADING.length + 2)
    .split(/\n\n|\n<\/system-reminder>/);
  return parseListing(body);
}

export function parseListing(listing: string): ListingEntry[] {
  return listing.split(/\n(?=- )/).map((line) => {
    const [, name = '', text = ''] = /^- (.+?)(?: \(.+?\))??(?:: (.*))?$/s.exec(line) ?? [];
    return { name, text, line };
  });
}
