import seedrandom from 'seedrandom';
import { expect, test } from 'vitest';
import { parseListing } from '../../../../src/hosts/copilot/listing.ts';

const ENTITIES = { '<': '&lt;', '>': '&gt;', '&': '&amp;', '"': '&quot;', "'": '&apos;' };
const BARE_NAMES_PREFIX = 'Additional skills available (invoke by name): ';
const FRAGMENTS = ['text', ' ', '\n', '&amp;', `"'`, '</description>', '</available_skills>', BARE_NAMES_PREFIX, 'é'];

const renderEntry = ({ name, text }) =>
  `<skill>\n  <name>${name}</name>\n  <description>${text.replace(/[<>&"']/g, (character) => ENTITIES[character])}</description>\n  <location>project</location>\n</skill>\n`;

test('any description is parsed as it was written, and bare names have no text', () => {
  const random = seedrandom('copilot-listing');
  const createList = (maxLength, createItem) =>
    Array.from({ length: Math.floor(random() * (maxLength + 1)) }, (_, index) => createItem(index));
  for (let iteration = 0; iteration < 200; iteration++) {
    const createText = () => createList(6, () => FRAGMENTS[Math.floor(random() * FRAGMENTS.length)]).join('');
    const entries = createList(4, (index) => ({ name: `skill-${index}`, text: createText() }));
    const bareNames = createList(2, (index) => `bare-${index}`);
    const bareLine = bareNames.length > 0 ? `${BARE_NAMES_PREFIX}${bareNames.join(', ')}\n` : '';
    const listing = parseListing(
      `Intro\n<available_skills>\n${entries.map(renderEntry).join('')}${bareLine}</available_skills>\n`,
    );
    expect(listing).toMatchObject([...entries, ...bareNames.map((name) => ({ name, text: '' }))]);
  }
});
