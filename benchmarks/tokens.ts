export const CHARACTERS_PER_TOKEN = 4;

const FILLER = 'Plain words stand in for whatever the model would have written here. ';

export const countTokens = (text) => Math.ceil(text.length / CHARACTERS_PER_TOKEN);

export const createFillerText = (tokenCount) => ''.padEnd(tokenCount * CHARACTERS_PER_TOKEN, FILLER);
