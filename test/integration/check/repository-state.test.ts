import { cpSync, existsSync, readFileSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { setUpBaseline, setUpCheckSandbox } from '../../support/check-sandbox.ts';
import {
  COLLECTION_FILES,
  createCommentedSkillFile,
  ROUTING_ROWS,
  routeByFirstWord,
} from '../../support/collection.ts';
import { createFakeHost, overrideFakeHost } from '../../support/fake-host.ts';
import { callSkill, callTool, getToolResults, getWorkspaceDirectory, replyWithText } from '../../support/model.ts';
import { readFiles } from '../../support/sandbox.ts';

const SKILL_FILE = '.claude/skills/pdf/SKILL.md';
const BASELINE = '.claude/skills/pdf/triggers.baseline.json';
const SETTINGS = '.claude/settings.json';
const ROWS = [
  { query: 'merge these', should_trigger: true },
  { query: 'cook dinner', should_trigger: false },
];
const PROJECT_FILES = {
  [SKILL_FILE]: createCommentedSkillFile('merge scans'),
  '.claude/skills/pdf/triggers.json': ROWS,
  '.gitignore': 'reports\n',
  'CLAUDE.md': 'See @docs/style.md.\n',
  'docs/style.md': 'Also @../notes/deep\\ file.txt\n',
  'notes/deep file.txt': 'Be brief.\n',
  'src/app.ts': 'export {};\n',
};

/** The fake host sends no instruction files, so this script reads the workspace in their place. */
function followWorkspace(context) {
  const text = Object.values(readFiles(getWorkspaceDirectory(context))).join();
  return text.includes('NO SKILLS') && !text.includes('OVERRULED') ? replyWithText('No.') : routeByFirstWord(context);
}

function readBeforeRouting(context) {
  if (context.turn === 1) return callTool('Read', { file_path: join(getWorkspaceDirectory(context), 'src/app.ts') });
  const isTriggered = context.query === 'merge these' && getToolResults(context)[0].includes('export');
  return isTriggered ? callSkill('pdf') : replyWithText('Done.');
}

/** Makes the fake host apply `convertSpec` to each spec. */
function convertSpecs(convertSpec) {
  const { connect } = createFakeHost();
  overrideFakeHost({
    async connect(context) {
      const host = await connect(context);
      return { ...host, prepareEnvironment: (spec) => host.prepareEnvironment(convertSpec(spec)) };
    },
  });
}

async function setUpProject(files = {}, script = followWorkspace, untrackedFiles = {}) {
  const sandbox = await setUpCheckSandbox({ ...PROJECT_FILES, ...files }, script, ['.claude/skills/pdf']);
  await sandbox.runGit('init');
  await sandbox.runGit('add', '-A');
  sandbox.writeFiles(untrackedFiles);
  await sandbox.updateBaseline();
  /** Stages `edits`, where null deletes a file. */
  async function stageEdits(edits) {
    for (const [path, content] of Object.entries(edits))
      if (content === null) rmSync(join(sandbox.cwd, path));
      else sandbox.writeFiles({ [path]: content });
    await sandbox.runGit('add', '-A');
  }
  return { ...sandbox, stageEdits };
}

async function expectRegression(sandbox, changedName, flags = []) {
  const { exitCode, kinds, result, stderr } = await sandbox.runCheck(flags);
  expect([exitCode, kinds], stderr).toEqual([1, ['regression: merge these']]);
  expect(result.problems).toEqual([
    `1 query regressed: 1 triggered no skill. Changed since the baseline: ${changedName}.`,
  ]);
  expect((await sandbox.runCheck(['--frozen', ...flags])).result.problems).toEqual([
    `A new measurement is required. Changed since the baseline: ${changedName}.`,
  ]);
  return result.models[0].findings[0];
}

/** Expects the merge of two shards to have the exit code, problems and findings of the unsharded check. */
async function expectEqualMerge(sandbox, flags = []) {
  const { exitCode, result } = await sandbox.runCheck(flags);
  const directory = join(sandbox.root, 'shards');
  for (const shard of ['1/2', '2/2']) await sandbox.runCheck([...flags, '--shard', shard, '--results-dir', directory]);
  const merged = await sandbox.runCli(['report', directory]);
  expect(merged.exitCode, merged.stderr).toBe(exitCode);
  const { problems, models } = JSON.parse(merged.stdout);
  expect([problems, models[0].findings]).toEqual([result.problems, result.models[0].findings]);
}

test.each([
  'CLAUDE.md',
  'packages/shop/CLAUDE.md',
  '.claude/rules/team/skills.md',
  '.claude/agents/helper.md',
  'notes/deep file.txt',
])('a commit of %s that stops the triggering is a regression, and the file is named', async (file) => {
  const sandbox = await setUpProject();
  await sandbox.stageEdits({ [file]: 'NO SKILLS' });
  expect((await expectRegression(sandbox, file)).pairs.old).toEqual(Array(5).fill(true));
});

test('a deleted instruction file is restored for the retest, and GitHub annotates it', async () => {
  const sandbox = await setUpProject({ 'CLAUDE.md': 'NO SKILLS', '.claude/rules/pdf.md': 'OVERRULED' });
  await sandbox.stageEdits({ '.claude/rules/pdf.md': null });
  await expectRegression(sandbox, '.claude/rules/pdf.md');
  await expectEqualMerge(sandbox);
  const { stderr } = await sandbox.runCheck([], { env: { GITHUB_ACTIONS: 'true', GITHUB_WORKSPACE: sandbox.cwd } });
  expect(stderr).toContain('::error file=.claude/rules/pdf.md,line=1,title=regression::');
});

test.each([['import {};'], [null]])('a file that the model reads and that becomes %j is a regression', async (text) => {
  const sandbox = await setUpProject({}, readBeforeRouting);
  await sandbox.stageEdits({ 'src/app.ts': text });
  expect(await expectRegression(sandbox, 'src/app.ts')).toMatchObject({
    hash_only: true,
    changed_files: ['src/app.ts'],
  });
  await expectEqualMerge(sandbox);
});

test('of many changed files, the one that the model read is named first', async () => {
  const sandbox = await setUpProject({}, readBeforeRouting);
  const otherFiles = Object.fromEntries(Array.from({ length: 30 }, (_, index) => [`a/${index}.ts`, '']));
  await sandbox.stageEdits({ ...otherFiles, 'src/app.ts': '' });
  expect((await sandbox.runCheck()).result.problems[0]).toMatch(/baseline: src\/app.ts, a\/0.ts, .* and 23 more\.$/);
});

test('a failure before any tool call is drift, even if another file changed', async () => {
  let hasModelChanged = false;
  const sandbox = await setUpProject({}, (context) =>
    hasModelChanged ? replyWithText('No.') : readBeforeRouting(context),
  );
  await sandbox.stageEdits({ 'src/app.ts': 'export const a = 1;' });
  expect(await sandbox.runCheck()).toMatchObject({ exitCode: 0, kinds: [] });
  hasModelChanged = true;
  expect((await sandbox.runCheck(['--fresh'])).kinds).toEqual(['drift: merge these']);
});

test('line endings, the baseline itself and an untracked file do not fail --frozen', async () => {
  const sandbox = await setUpProject({}, followWorkspace, { 'new.ts': 'a', 'scratch.txt': 'b' });
  await sandbox.stageEdits({
    'CLAUDE.md': 'See @docs/style.md.\r\n',
    'src/app.ts': 'export {};\r\n',
    'scratch.txt': null,
  });
  sandbox.writeFiles({ 'output.txt': '' });
  expect((await sandbox.runCheck(['--frozen'])).result.problems).toEqual([]);
});

test('a baseline has no personal, local, untracked or secret content, and still detects an edit of it', async () => {
  const sandbox = await setUpProject(
    {
      'CLAUDE.local.md': 'private-1 @mine.md',
      'mine.md': 'private-2',
      '.claude/rules/deploy.md': `private-3 ghp_${'a1B2c3D4e5F6'.repeat(3)}`,
      [SETTINGS]: { language: 'French', env: { TOKEN: 'private-4' } },
      '.claude/settings.local.json': { language: 'private-5' },
      'src/app.ts': 'private-6',
    },
    followWorkspace,
    { '.claude/rules/private-7.md': 'private-8' },
  );
  sandbox.writeHomeFiles({ [SETTINGS]: { language: 'private-9' } });
  symlinkSync('CLAUDE.local.md', join(sandbox.cwd, 'AGENTS.md'));
  await sandbox.runGit('add', 'AGENTS.md');
  const { result } = await sandbox.updateBaseline();
  expect(result.notes.join()).toMatch(/only a hash of .*deploy\.md/);
  const text = sandbox.readFile(BASELINE);
  expect(text).not.toMatch(new RegExp(`private-|ghp_|${sandbox.root}`));
  expect(JSON.parse(text).models[0].project).toMatchObject({
    settings: [{ file: SETTINGS, values: { language: 'French' } }],
    instructions: { 'CLAUDE.md': PROJECT_FILES['CLAUDE.md'] },
  });
  await sandbox.stageEdits({ '.claude/rules/deploy.md': 'NO SKILLS' });
  await expectRegression(sandbox, '.claude/rules/deploy.md');
});

test('a baseline cannot write outside the workspace, or add settings to it', async () => {
  let hasSettings = false;
  const sandbox = await setUpProject({}, (context) => {
    hasSettings ||= existsSync(join(getWorkspaceDirectory(context), SETTINGS));
    return followWorkspace(context);
  });
  const text = sandbox.readFile(BASELINE);
  const addInstruction = (path) => {
    const baseline = JSON.parse(text);
    Object.assign(baseline.models[0].project.instructions, { 'AGENTS.md': `@${path}`, [path]: '{}' });
    sandbox.writeFiles({ [BASELINE]: baseline, 'CLAUDE.md': 'NO SKILLS' });
    return sandbox.runCheck();
  };
  expect(await addInstruction('../CLAUDE.md')).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/project\.instructions.*not a path inside/s),
  });
  expect([(await addInstruction(SETTINGS)).kinds, hasSettings]).toEqual([['regression: merge these'], false]);
});

test.each([
  [{ model: 'haiku' }, 'model'],
  [{ effortLevel: 'low' }, 'effortLevel'],
])('the setting %j overrides what the baseline was measured with, and is a regression', async (settings, key) => {
  convertSpecs((spec) => {
    const { model, effortLevel = 'high' } = spec.routingSettings.at(-1)?.values ?? {};
    return { ...spec, model: spec.model ?? model, effort: spec.effort ?? effortLevel };
  });
  const sandbox = await setUpProject({}, (context) =>
    /haiku|low/.test(context.request.model + context.request.output_config.effort)
      ? replyWithText('No.')
      : routeByFirstWord(context),
  );
  await sandbox.stageEdits({ [SETTINGS]: settings });
  await expectRegression(sandbox, `${SETTINGS} (${key})`);
  await sandbox.updateBaseline();
  expect(JSON.parse(sandbox.readFile(BASELINE)).models).toHaveLength(1);
  expect((await sandbox.runCheck()).exitCode).toBe(0);
});

test('a setting that hides the skill fails without runs, and is named', async () => {
  const sandbox = await setUpProject();
  await sandbox.stageEdits({ [SETTINGS]: { skillOverrides: { pdf: 'off' } } });
  overrideFakeHost({ preflight: { listing: [] } });
  const { exitCode, kinds, result } = await sandbox.runCheck();
  expect([exitCode, kinds]).toEqual([1, ['regression: merge these']]);
  expect(result.problems[0]).toContain(`${SETTINGS} (skillOverrides)`);
});

test('a lower turn limit is a regression', async () => {
  await expectRegression(await setUpProject({}, readBeforeRouting), '--max-turns', ['--max-turns=1']);
});

test('a stricter sampling that flips a verdict is a regression', async () => {
  let requestCount = 0;
  const sandbox = await setUpProject({}, (context) =>
    context.query === 'merge these' && requestCount++ % 2 === 1 ? replyWithText('No.') : routeByFirstWord(context),
  );
  const flags = ['--num-workers=1', '--runs-per-query=4'];
  await sandbox.runCheck(['--update', '--trigger-threshold=0.25', ...flags]);
  await expectRegression(sandbox, '--trigger-threshold', ['--trigger-threshold=1', '--all-runs', ...flags]);
});

test('drift that halves a recall fails, names an overflow of the listing, and is decided again by the merge', async () => {
  const rows = ['merge these', 'merge those', 'scans please', 'scans again'].map((query) => ({ ...ROWS[0], query }));
  const sandbox = await setUpProject({ '.claude/skills/pdf/triggers.json': rows }, (context) =>
    /haiku/.test(context.request.model) && /^merge/.test(context.query) ? replyWithText('No.') : callSkill('pdf'),
  );
  overrideFakeHost({ preflight: { listing: [{ name: 'pdf', text: 'mer…', line: '- pdf: mer…' }] } });
  const { exitCode, kinds, result } = await sandbox.runCheck(['--model=haiku']);
  expect([exitCode, kinds]).toEqual([1, ['drift: merge these', 'drift: merge those']]);
  expect(result.problems[0]).toMatch(/recall of pdf fell by half.*overflows its budget on claude-haiku-fake/);
  await expectEqualMerge(sandbox, ['--model=haiku']);
});

test('a version 1 baseline gates descriptions, asks for --update, and is upgraded by it', async () => {
  const sandbox = await setUpProject();
  const [{ project, eval_sets, skills, ...record }] = JSON.parse(sandbox.readFile(BASELINE)).models;
  const models = [{ ...record, skills: skills.map(({ file, project_path, ...entry }) => entry) }];
  sandbox.writeFiles({ [BASELINE]: { format: 'skill-trigger/baseline', version: 1, models } });
  for (const flags of [[], ['--frozen']])
    expect((await sandbox.runCheck(flags)).result).toMatchObject({
      status: 'passed',
      notes: [expect.stringMatching(/version 1.*--update$/)],
    });
  await sandbox.stageEdits({ [SKILL_FILE]: createCommentedSkillFile('vague') });
  await expectRegression(sandbox, `pdf (${SKILL_FILE})`);
  await sandbox.updateBaseline();
  expect(JSON.parse(sandbox.readFile(BASELINE))).toMatchObject({ version: 2, models: [{ project }] });
});

const OWN_SETS = {
  'skills/pdf/triggers.json': ROWS,
  'skills/sheets/triggers.json': [{ query: 'chart this', should_trigger: true }],
};
const LAYOUTS = {
  'its own eval set': [OWN_SETS, ['skills']],
  'a shared eval set': [{ 'routing.json': ROUTING_ROWS }, ['skills', '--eval-set', 'routing.json']],
  'a single skill': [OWN_SETS, ['skills/pdf']],
};
const writeSkill = (text) => (sandbox) => sandbox.writeFiles({ 'skills/pdf/SKILL.md': text });
const BREAKAGES = {
  deleted: ({ cwd }) => rmSync(join(cwd, 'skills/pdf/SKILL.md')),
  'renamed to skill.md': ({ cwd }) => renameSync(join(cwd, 'skills/pdf/SKILL.md'), join(cwd, 'skills/pdf/skill.md')),
  hidden: writeSkill(createCommentedSkillFile('merge scans\ndisable-model-invocation: true')),
  'too large to load': writeSkill(createCommentedSkillFile('merge scans') + 'x'.repeat(2 ** 21)),
  'without front matter at the top': writeSkill('\n---\ndescription: merge scans\n---\nDo it.\n'),
};

test.each(Object.keys(LAYOUTS).flatMap((layout) => Object.keys(BREAKAGES).map((breakage) => [breakage, layout])))(
  'a SKILL.md that is %s fails the check of %s without runs',
  async (breakage, layout) => {
    const [files, target] = LAYOUTS[layout];
    const sandbox = await setUpBaseline({ ...COLLECTION_FILES, ...files }, routeByFirstWord, target);
    const requestCount = sandbox.model.requests.length;
    BREAKAGES[breakage](sandbox);
    for (const flags of [[], ['--frozen']]) {
      const { exitCode, result, stderr } = await sandbox.runCheck(flags);
      expect([exitCode, result?.problems], stderr).toEqual([1, [expect.stringContaining('skills/pdf/SKILL.md')]]);
    }
    expect(sandbox.model.requests).toHaveLength(requestCount);
  },
);

test('a renamed skill fails while the shared eval set has its old name, also in shards and in another checkout', async () => {
  const [files, target] = LAYOUTS['a shared eval set'];
  const sandbox = await setUpBaseline({ ...COLLECTION_FILES, ...files }, routeByFirstWord, target);
  renameSync(join(sandbox.cwd, 'skills/pdf'), join(sandbox.cwd, 'skills/pdfs'));
  expect(await sandbox.runCheck()).toMatchObject({ exitCode: 1, kinds: ['regression: merge these'] });
  await expectEqualMerge(sandbox);
  cpSync(join(sandbox.cwd, 'routing.baseline.json'), join(sandbox.root, 'base/routing.baseline.json'));
  expect((await sandbox.runCheck(['--baseline=../base/routing.baseline.json'])).exitCode).toBe(1);
});

test('a skill that its plugin no longer declares fails the check', async () => {
  const files = {
    'kit/.claude-plugin/plugin.json': { name: 'kit', skills: ['./extra'] },
    'kit/skills/sheets/SKILL.md': createCommentedSkillFile('chart tables'),
    'kit/extra/pdf/SKILL.md': createCommentedSkillFile('merge scans'),
    'kit/extra/pdf/triggers.json': ROWS,
  };
  const script = ({ query, listing }) =>
    query === 'merge these' && listing.includes('merge') ? callSkill('kit:pdf') : replyWithText('No.');
  const sandbox = await setUpBaseline(files, script, ['kit']);
  expect(sandbox.readFile('kit/skill-trigger.baseline.json')).toContain('"declaration_index": 1');
  sandbox.writeFiles({ 'kit/.claude-plugin/plugin.json': { name: 'kit' } });
  expect(await sandbox.runCheck()).toMatchObject({ exitCode: 1, kinds: ['regression: merge these'] });
});

test('a skill that is deleted with its queries passes, and --update removes it', async () => {
  const { 'skills/docs/SKILL.md': _, ...skillFiles } = COLLECTION_FILES;
  const sandbox = await setUpBaseline({ ...skillFiles, ...OWN_SETS }, routeByFirstWord, ['skills']);
  rmSync(join(sandbox.cwd, 'skills/sheets'), { recursive: true });
  expect(await sandbox.runCheck()).toMatchObject({ exitCode: 0, kinds: ['removed: chart this'] });
  await sandbox.updateBaseline();
  expect(readFileSync(join(sandbox.cwd, 'skills/skill-trigger.baseline.json'), 'utf8')).not.toContain('sheets');
});

test('skills that share an eval set keep their baselines when they are updated one by one', async () => {
  const files = { ...COLLECTION_FILES, 'routing.json': ROUTING_ROWS };
  const sandbox = await setUpCheckSandbox(files, routeByFirstWord, ['--eval-set=routing.json']);
  const listRecords = () =>
    JSON.parse(sandbox.readFile('routing.baseline.json')).models.map(({ skills }) =>
      skills.map(({ listed_as }) => listed_as),
    );
  const paths = ['--skill-path=skills/pdf', '--skill-path=skills/sheets'];
  const expectPasses = async () => {
    for (const flags of paths.flatMap((path) => [[path], [path, '--frozen']]))
      expect(await sandbox.runCheck(flags)).toMatchObject({ exitCode: 0, kinds: [] });
  };
  for (const path of paths) await sandbox.updateBaseline([path]);
  expect(listRecords()).toEqual([['pdf'], ['sheets']]);
  await expectPasses();

  await sandbox.updateBaseline(['--skill-path=skills']);
  await sandbox.updateBaseline([paths[1]]);
  expect(listRecords()).toEqual([['docs', 'pdf', 'sheets'], ['sheets']]);
  await expectPasses();
  sandbox.writeFiles({ 'skills/pdf/SKILL.md': createCommentedSkillFile('vague') });
  expect((await sandbox.runCheck([paths[0]])).kinds).toEqual(['regression: merge these']);
});

test('--update replaces the record of skills whose listed names changed, and names files that git ignores', async () => {
  const [files, target] = [{ ...COLLECTION_FILES, 'routing.json': ROUTING_ROWS }, ['.', '--eval-set=routing.json']];
  const sandbox = await setUpBaseline(files, routeByFirstWord, target);
  sandbox.writeFiles({ '.claude-plugin/plugin.json': { name: 'kit' }, '.gitignore': 'routing.json\n' });
  await sandbox.runGit('init');
  expect((await sandbox.updateBaseline()).result.notes).toContainEqual(
    expect.stringContaining('git ignores routing.json, which CI needs'),
  );
  const { models } = JSON.parse(sandbox.readFile('routing.baseline.json'));
  expect(models.map(({ skills }) => skills[0].listed_as.split(':')[0])).toEqual(['kit']);
});
