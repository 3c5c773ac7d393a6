import { beforeAll, expect, test } from 'vitest';
import { createSkillFile } from '../support/eval-data.ts';
import { createHarvestScript, DRAFT } from '../support/harvest-model.ts';
import { callBash, callSkill } from '../support/model.ts';
import { readFiles, writeFiles } from '../support/sandbox.ts';
import { setUpSandbox } from '../support/setup.ts';
import { cloneTranscript, getUserDirectories, recordTranscripts, runJsonCommand } from '../support/transcripts.ts';

const PDF_SKILL = createSkillFile('Merge PDF files', 'author: auto\n');
const UNUSED_SKILL = createSkillFile('Count tickets', 'author: auto\n');
let recording;
let pdfTranscriptId;

beforeAll(async () => {
  const files = { '.claude/skills/pdf/SKILL.md': PDF_SKILL, '.claude/skills/unused/SKILL.md': UNUSED_SKILL };
  recording = await recordTranscripts(files, async (sendPrompt) => {
    pdfTranscriptId = await sendPrompt('merge my scans', [callSkill('pdf')]);
    await sendPrompt('rotate the staging certificates', [callBash('false'), callBash('printf rotated')]);
  });
});

async function setUpUser(transcripts, script) {
  const sandbox = await setUpSandbox({}, script);
  const directories = getUserDirectories(sandbox);
  writeFiles(directories.transcriptDirectory, transcripts);
  return { ...sandbox, ...directories };
}

test('harvest queries proposes a prompt on which a skill triggered', async () => {
  const sandbox = await setUpUser(recording.transcripts);
  const result = await runJsonCommand(sandbox, ['harvest', 'queries']);
  expect(result).toMatchObject({ exitCode: 0, proposals: [{ skill: 'pdf', query: 'merge my scans' }], requests: [] });
  expect(sandbox.readFile(result.file)).toContain('"query":"merge my scans"');
});

test('harvest skills installs a draft that Claude Code lists, and whose body runs no command and attaches no file', async () => {
  const body =
    '!`echo RAN-$((6*7))`\n\n```!\necho RAN-$((6*8))\n```\n\n!$ARGUMENTS`echo RAN-$((6*9))`\n\nSee @private.txt';
  const sandbox = await setUpUser(recording.transcripts, createHarvestScript({ ...DRAFT, body }));
  const result = await runJsonCommand(sandbox, [
    'harvest',
    'skills',
    '--min-count=1',
    '--runs-per-query=1',
    '--install',
  ]);
  expect(result).toMatchObject({ exitCode: 0, drafts: [{ status: 'installed', score: { passed: 3, total: 3 } }] });

  sandbox.writeFiles({ 'private.txt': 'ATTACHED', '.claude/skills/unsanitized/SKILL.md': createSkillFile('x') + body });
  async function listInvocationEffects(name) {
    await sandbox.runClaude(['-p', `/${name}`, '--allowedTools', 'Bash']);
    const requestText = JSON.stringify(sandbox.model.requests.at(-1).request);
    expect(requestText).toContain('@private.txt');
    return requestText.match(/RAN-[45]\d|ATTACHED/g) ?? [];
  }
  expect(await listInvocationEffects('unsanitized')).toEqual(expect.arrayContaining(['RAN-42', 'RAN-48', 'ATTACHED']));
  expect(await listInvocationEffects('rotate-certs')).toEqual([]);
  expect(sandbox.model.requests.at(-1).listing).toContain('- rotate-certs: Rotates certificates');
});

test('curate --apply removes an unused skill from the listing of Claude Code, and --restore restores it', async () => {
  const transcripts = Array.from({ length: 32 }, (_, index) => [
    `p/${index}.jsonl`,
    cloneTranscript(recording.getTranscript(pdfTranscriptId), index, { daysAgo: 3 * index }),
  ]);
  const sandbox = await setUpUser(Object.fromEntries(transcripts));
  const skillFiles = { 'pdf/SKILL.md': PDF_SKILL, 'unused/SKILL.md': UNUSED_SKILL };
  writeFiles(sandbox.skillsDirectory, skillFiles);
  const result = await runJsonCommand(sandbox, ['curate', '--apply']);
  expect(result).toMatchObject({
    exitCode: 0,
    skills: [{ uses: 32, action: null }, { action: 'archive' }],
    requests: [],
  });
  expect(result.skills[0].share).toBeGreaterThan(0);

  await sandbox.runClaude(['-p', '--no-session-persistence', 'hello']);
  expect(sandbox.model.requests.at(-1).listing).toMatch(/- pdf: /);
  expect(sandbox.model.requests.at(-1).listing).not.toMatch(/Count tickets|archive:/);
  expect((await sandbox.runCli(['curate', '--restore'])).exitCode).toBe(0);
  expect(readFiles(sandbox.skillsDirectory)).toEqual(skillFiles);
});
