import seedrandom from 'seedrandom';
import { createBaselineRows } from '../../src/features/check/baseline-rows.ts';
import { diffAgainstBaseline } from '../../src/features/check/diff.ts';
import { retestFailures } from '../../src/features/check/retest.ts';
import { createFullScope, measureScope, selectScope } from '../../src/features/check/scope.ts';
import { evaluateQueries } from '../../src/runner/evaluate-queries.ts';
import { drawPassProbability } from './check-simulation.ts';
import { createSimulatedRunner } from './simulated-runner.ts';

const sampling = { runsPerQuery: 3, triggerThreshold: 0.5 };
const SKILL_COUNT = 30;
const QUERIES_PER_SKILL = 20;
const MAX_BROKEN_QUERY_COUNT = 4;
/** Half of the regressions are thefts, and a fifth of the thefts share no word with the edit. */
export const REGRESSION_MIX = [...Array(5).fill('own'), ...Array(4).fill('theft'), 'wordlessTheft'];

/** Made-up words without digits or an English suffix, so that each is its own stem. */
const createWords = (prefix, count) =>
  Array.from(
    { length: count },
    (_, index) => `${prefix}${String(index).replace(/\d/g, (digit) => 'bcfghjklmp'[digit])}ox`,
  );
const [TOPIC_WORDS, COMMON_WORDS, UNUSED_WORDS] = [
  createWords('ta', 300),
  createWords('co', 60),
  createWords('nu', 20),
];

function drawItems(items, count, random) {
  const pool = [...items];
  return Array.from({ length: Math.min(count, pool.length) }, () => pool.splice(random() * pool.length, 1)[0]);
}

/** Each skill draws 12 of 300 topic words, so topics overlap. A negative is a near miss with one of them. */
function createCollection(population, random) {
  const drawText = (...groups) => groups.flatMap(([words, count]) => drawItems(words, count, random)).join(' ');
  const skills = Array.from({ length: SKILL_COUNT }, (_, index) => {
    const topic = drawItems(TOPIC_WORDS, 12, random);
    return { name: `s${index}`, topic, description: drawText([topic, 8], [COMMON_WORDS, 6]) };
  });
  const queries = skills.flatMap(({ name, topic }) =>
    Array.from({ length: QUERIES_PER_SKILL }, (_, index) => {
      const topicWordCount = index % 2 === 0 ? 3 : 1;
      return {
        skill: name,
        query: drawText([topic, topicWordCount], [TOPIC_WORDS, 4 - topicWordCount], [COMMON_WORDS, 5]),
        should_trigger: index % 2 === 0,
        passProbability: drawPassProbability(population, index, random),
      };
    }),
  );
  return { skills, queries };
}

/** Replaces two words of one description with three others. Unless `effect` is `harmless`, one to four queries break. */
function drawEdit({ skills, queries }, effect, random) {
  const [skill, victim] = drawItems(skills, 2, random);
  const wordPool = { harmless: TOPIC_WORDS, own: TOPIC_WORDS, theft: victim.topic, wordlessTheft: UNUSED_WORDS }[
    effect
  ];
  const addedWords = drawItems(wordPool, 3, random);
  const oldWords = skill.description.split(' ');
  const hasWord = ({ query }, words) => query.split(' ').some((word) => words.includes(word));
  const isVictim = (label) => label.skill === victim.name && label.should_trigger;
  const canBreak = {
    harmless: () => false,
    own: (label) => label.skill === skill.name,
    theft: (label) => isVictim(label) && hasWord(label, addedWords),
    wordlessTheft: (label) => isVictim(label) && !hasWord(label, oldWords.slice(0, 2)),
  }[effect];
  const candidates = queries.filter((label) => label.passProbability >= 0.9 && canBreak(label));
  return {
    change: { skill: skill.name, oldText: skill.description, newText: [...oldWords.slice(2), ...addedWords].join(' ') },
    brokenLabels: new Set(drawItems(candidates, Math.ceil(random() * MAX_BROKEN_QUERY_COUNT), random)),
  };
}

/** Runs the full check and `--changed` on one edit. A run that both make has the same outcome in both. */
async function simulateEdit(effect, population, seed) {
  const random = seedrandom(seed);
  const collection = createCollection(population, random);
  const { queries } = collection;
  const { change, brokenLabels } = drawEdit(collection, effect, random);
  const labelsByQuery = new Map(queries.map((label) => [label.query, label]));
  const outcomes = new Map();
  const createRunner = (state) =>
    createSimulatedRunner(({ evalCase: { query }, purpose, repeatIndex }) =>
      outcomes.getOrInsertComputed(`${state} ${purpose} ${repeatIndex} ${query}`, () => {
        const label = labelsByQuery.get(query);
        const isBroken = state === 'new' && brokenLabels.has(label);
        if (random() < (isBroken ? 0.1 : label.passProbability) === label.should_trigger) return label.skill;
        return isBroken && effect !== 'own' && { outcome: 'miss', other_skills: [change.skill] };
      }),
    );
  const evaluateWithRunner = (runner, labels) => evaluateQueries(runner, labels, { ...sampling, purpose: 'eval' });
  const rows = createBaselineRows(await evaluateWithRunner(createRunner('old'), queries), {
    oldRows: [],
    confirmedCaseIds: new Set(),
    skillNames: new Set(collection.skills.map(({ name }) => name)),
    trackedPaths: [],
  });

  async function runCheck(scope) {
    const [baselineRunner, currentRunner] = [createRunner('old'), createRunner('new')];
    const findings = [];
    async function measureQueries(labels) {
      const diff = diffAgainstBaseline(rows, await evaluateWithRunner(currentRunner, labels));
      const retestFindings = await retestFailures(diff, {
        currentRunner,
        getBaselineRunner: async () => baselineRunner,
        hasChanges: true,
        changedFiles: [],
        confirmedCaseIds: new Set(),
        otherShardCaseCount: 0,
        sampling,
        baselineSampling: sampling,
      });
      findings.push(...retestFindings);
      return retestFindings;
    }
    const { fullReason } = await measureScope(scope, { runner: currentRunner, rows, measureQueries });
    return {
      regressions: new Set(findings.filter(({ kind }) => kind === 'regression').map(({ query }) => query)),
      runCount: baselineRunner.runs.size + currentRunner.runs.size,
      isWidened: fullReason !== undefined,
    };
  }
  return {
    effect,
    full: await runCheck(createFullScope(queries)),
    changed: await runCheck(selectScope({ queries, rows, changes: [change], changedPaths: [] })),
  };
}

/** Simulates `editCount` edits, which have each of `effects` in turn. Only the runs are simulated. */
export async function simulateEdits(effects, population, editCount) {
  const edits = [];
  for (let index = 0; index < editCount; index++)
    edits.push(await simulateEdit(effects[index % effects.length], population, `${population} ${effects} ${index}`));
  return edits;
}

/** `detectionRate` counts the edits that fail the full check, and `queryDetectionRate` their regressed queries. */
export function summarizeEdits(edits) {
  const sumValues = (getValue) => edits.reduce((sum, edit) => sum + Number(getValue(edit)), 0);
  const fullFailureCount = sumValues(({ full }) => full.regressions.size > 0);
  return {
    fullFailureRate: fullFailureCount / edits.length,
    changedFailureRate: sumValues(({ changed }) => changed.regressions.size > 0) / edits.length,
    detectionRate:
      sumValues(({ full, changed }) => full.regressions.size > 0 && changed.regressions.size > 0) / fullFailureCount,
    queryDetectionRate:
      sumValues(({ full, changed }) => full.regressions.intersection(changed.regressions).size) /
      sumValues(({ full }) => full.regressions.size),
    widenedRate: sumValues(({ changed }) => changed.isWidened) / edits.length,
    fullRunCount: sumValues(({ full }) => full.runCount) / edits.length,
    changedRunCount: sumValues(({ changed }) => changed.runCount) / edits.length,
  };
}
