import seedrandom from 'seedrandom';

const FAULTS = {
  429: () => ({ status: 429, type: 'rate_limit_error' }),
  529: () => ({ status: 529, type: 'overloaded_error' }),
  reset: (blocks, failAfter) => ({ blocks, failAfter }),
  stall: (blocks, failAfter) => ({ blocks, failAfter, fault: 'stall' }),
};

/**
 * Makes a third of the requests to `baseScript` fail. Its blocks must be short enough for one delta each. Which requests
 * fail depends on the seed, the query and its request count, not on timing. `faults` records the kind of each failure.
 */
export function injectFaults(baseScript, seed) {
  const generatorsByQuery = new Map();
  const faults = [];
  function respondOrFail(context) {
    const random = generatorsByQuery.getOrInsertComputed(context.query, (query) => seedrandom(`${seed} ${query}`));
    const drawIndex = (count) => Math.floor(random() * count);
    const blocks = [baseScript(context)].flat();
    if (drawIndex(3) > 0) return blocks;
    const kind = Object.keys(FAULTS)[drawIndex(4)];
    faults.push(kind);
    // A stream has one event before its blocks, and three for each block.
    return FAULTS[kind](blocks, drawIndex(2 + 3 * blocks.length));
  }
  return { script: respondOrFail, faults };
}
