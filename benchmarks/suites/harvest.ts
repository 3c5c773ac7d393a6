import { rmSync } from 'node:fs';
import { join } from 'node:path';
import seedrandom from 'seedrandom';
import { callBash, callSkill, replyWithText } from '../../test/support/model.ts';
import { cloneTranscript, recordTranscripts } from '../../test/support/transcripts.ts';
import { computeMedian } from '../median.ts';
import { BUILT_CLI, createBenchmarkSandbox } from '../sandbox.ts';
import { formatTable } from '../table.ts';
import { timeNodeProcess } from '../time-process.ts';
import { repeatTrial } from '../trial.ts';

const CORPUS_BYTES = 2 ** 28;
const SKILL_FILES = { '.claude/skills/pdf/SKILL.md': '---\ndescription: Merge PDF files\n---\nMerge them.\n' };

/** No task recurs 1,000 times, so `harvest skills` sends no request. Only its scan and clustering are timed. */
const COMMANDS = {
  queries: ['harvest', 'queries'],
  skills: ['harvest', 'skills', '--min-count', '1000'],
  curate: ['curate'],
};

/** Claude Code's request records are cheap to skip. Without them, a corpus of the same size has several times the tasks. */
const TRANSCRIPT_FILTERS = {
  all: (text) => text,
  'messages only': (text) =>
    text.replace(/^(?!.*"(type":"(user|assistant|skill_listing)"|isSidechain":true)).*\n/gm, ''),
};

export const CASE_NAMES = Object.keys(COMMANDS);

/** Records a conversation with one trigger, one missed trigger and two long tasks. `WORDS` is a placeholder. */
async function recordConversation() {
  const toolCalls = [1, 2, 3, 4, 5, 6].map((step) => callBash(`echo WORDS; seq ${step * 150}`));
  const { transcripts } = await recordTranscripts(SKILL_FILES, async (sendPrompt) => {
    const sessionId = await sendPrompt('WORDS', [callSkill('pdf')]);
    await sendPrompt('WORDS', [callBash('false'), ...toolCalls, replyWithText('WORDS')], '--resume', sessionId);
    await sendPrompt('WORDS', toolCalls, '--resume', sessionId);
    await sendPrompt('/pdf', [], '--resume', sessionId);
  });
  return Object.values(transcripts)[0];
}

/** Writes copies of `transcript` with distinct ids, dates and words until they total `CORPUS_BYTES`. Returns their count. */
function writeCorpus(sandbox, transcript) {
  const random = seedrandom('harvest');
  const createWord = () =>
    Math.floor(5000 ** random() + 1000)
      .toString()
      .replace(/\d/g, (digit) => 'bakomitulr'[digit]);
  const createSentence = () => Array.from({ length: 5 + random() * 20 }, createWord).join(' ');
  let fileCount = 0;
  for (let byteCount = 0; byteCount < CORPUS_BYTES; fileCount++) {
    const copy = cloneTranscript(transcript, fileCount, { daysAgo: random() * 30 }).replaceAll('WORDS', createSentence);
    sandbox.writeHomeFiles({ [`.claude/projects/project-${fileCount % 50}/${fileCount}.jsonl`]: copy });
    byteCount += copy.length;
  }
  return fileCount;
}

async function timeCommand(sandbox, command, signal) {
  const args = [BUILT_CLI, ...command, '--state-dir', 'state'];
  rmSync(join(sandbox.cwd, 'state'), { recursive: true, force: true });
  const firstRun = await timeNodeProcess(sandbox, args, signal);
  return { ...firstRun, rerunSeconds: (await timeNodeProcess(sandbox, args, signal)).cpuSeconds };
}

export async function runSuite({ caseNames, repeats, signal }) {
  const transcript = await recordConversation();
  const rows = [];
  for (const [filterName, filterTranscript] of Object.entries(TRANSCRIPT_FILTERS)) {
    using sandbox = createBenchmarkSandbox();
    sandbox.writeHomeFiles(SKILL_FILES);
    const fileCount = writeCorpus(sandbox, filterTranscript(transcript));
    for (const command of caseNames.map((name) => COMMANDS[name])) {
      const trials = await repeatTrial(repeats, () => timeCommand(sandbox, command, signal));
      rows.push([
        command.slice(0, 2).join(' '),
        filterName,
        fileCount,
        computeMedian(trials, 'cpuSeconds').toFixed(1),
        computeMedian(trials, 'megabytes').toFixed(0),
        computeMedian(trials, 'rerunSeconds').toFixed(2),
      ]);
    }
  }
  return formatTable(['256 MB of transcripts', 'Lines', 'Files', 'CPU seconds', 'Peak MB', 'Rerun, CPU seconds'], rows);
}
