import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { getFixturePolicy } from '../../../src/hosts/claude-code/fixture-policy.ts';
import { createWorkspace } from '../../../src/hosts/claude-code/workspace.ts';
import { copyWorkspace } from '../../../src/hosts/shared/workspace-copy.ts';
import { copyFixture } from '../../../src/session/fixture.ts';
import { findSkills } from '../../../src/skills/find-skills.ts';
import { isolateGitVariables } from '../../../src/util/git.ts';
import { createSkillFile, labelQueries } from '../../support/eval-data.ts';
import { readFiles } from '../../support/sandbox.ts';
import { setUpSandbox } from '../../support/setup.ts';

/** Commit ids are the only expected difference. */
const INSPECTION_COMMANDS = `git status --short; git status | sed 's/at [0-9a-f]*$/at ID/'; git branch --show-current
  git diff; git diff --cached; git log -5 --format=%s 2>/dev/null || true`;
const COMMIT_FILES = 'echo one > a; mkdir src; seq 30 > src/b; git add -A; git commit -m First;';

/** Runs `script` in a new repository in `app`. */
async function setUpRepository(script, files = {}) {
  const sandbox = await setUpSandbox({ 'skills/pdf/SKILL.md': createSkillFile('Merge PDFs'), ...files });
  sandbox.writeHomeFiles({ '.gitconfig': '[user]\nname=Tester\nemail=t@example.com\n[protocol "file"]\nallow=always' });
  async function runShell(command, cwd = join(sandbox.cwd, 'app'), env = {}) {
    const { stdout, stderr, exitCode } = await sandbox.runProgram('sh', ['-ec', command], { cwd, env });
    expect(exitCode, stderr).toBe(0);
    return stdout;
  }
  await runShell(`git init -b main app; cd app; ${script}`, sandbox.cwd);

  async function buildWorkspace(path = 'app', { skillPath = 'skills/pdf', skillFields = {}, ...options } = {}) {
    const temporaryDirectory = mkdtempSync(join(sandbox.tmp, 'session'));
    const targetSkills = findSkills(join(sandbox.cwd, skillPath)).skills.map((skill) => ({ ...skill, ...skillFields }));
    const fixture = await sandbox.runInProcess(() =>
      copyFixture(join(sandbox.cwd, path), {
        ...{ adapter: { getFixturePolicy }, temporaryDirectory, targetSkills, excludedPaths: [], managedSettings: {} },
        ...options,
      }),
    );
    const workspace = createWorkspace(temporaryDirectory, targetSkills, fixture);
    const query = (command, { directory } = workspace) => runShell(command, directory, isolateGitVariables({}));
    return { fixture, workspace, query, temporaryDirectory, targetSkills };
  }
  return { ...sandbox, runShell, buildWorkspace };
}

test.each([
  [
    'staged, unstaged and untracked changes',
    `${COMMIT_FILES} for n in 2 3 4 5 6 7; do echo $n >> a; git commit -am "Change $n" -m Body; done
    git switch -c feature/x; echo staged >> a; git add a; echo unstaged >> a; mkdir new; echo x > new/c; echo y > d; git add -N d`,
  ],
  [
    'renames, deletions and modes',
    `for f in c d e f g; do echo $f > $f; done; chmod +x g; ${COMMIT_FILES}
    git mv src/b moved; echo 31 >> moved; git rm c; rm d; git rm --cached e; chmod +x a; git add a; chmod +x f`,
  ],
  [
    'a file and a directory that swap types',
    `${COMMIT_FILES} rm -r a src; mkdir a; echo x > a/x; echo y > src; git add a`,
  ],
  [
    'unusual names',
    `for f in 'a "b"' ':c' 'é\\d' '-e*' 'f\ng'; do echo "$f" > "./$f"; done; ${COMMIT_FILES} git rm ./:c`,
  ],
  ['an unborn branch', 'git switch -c trunk; echo x > a; git add a; echo y > b'],
  ['an empty repository', 'true'],
  ['a detached head', `${COMMIT_FILES} git checkout $(git rev-parse HEAD); echo two > a`],
  [
    'a conflict',
    `${COMMIT_FILES} git switch -c other; echo two > a; git commit -am Two; git switch main; echo three > a
    git commit -am Three; git merge other || true`,
  ],
  [
    'a shallow clone',
    `${COMMIT_FILES} git commit --allow-empty -m Second; cd ..; mv app origin
    git clone --depth 1 file://$PWD/origin app; cd app; git branch --unset-upstream; echo two > a`,
  ],
  [
    'a linked worktree',
    `${COMMIT_FILES} cd ..; mv app main; git -C main worktree add -b work ../app; cd app; echo two > a; git add a`,
  ],
  ['skip-worktree and a split index', `${COMMIT_FILES} git update-index --skip-worktree --split-index a; echo two > a`],
  [
    'converted line endings',
    `git config core.autocrlf true; ${COMMIT_FILES} rm a src/b; git checkout .; printf 'two\\r\\n' >> a`,
  ],
  ['a link', `ln -s a link; ln -s src/b other; ${COMMIT_FILES} echo 31 >> src/b`],
])('git answers as in the project: %s', async (_, script) => {
  const sandbox = await setUpRepository(script);
  const { query } = await sandbox.buildWorkspace();
  expect(await query(INSPECTION_COMMANDS)).toBe(await sandbox.runShell(INSPECTION_COMMANDS));
  await query('git fsck --no-dangling');
});

test('a repository with SHA-256 ids keeps its changes', async () => {
  const sandbox = await setUpRepository(`rm -r .git; git init --object-format=sha256; ${COMMIT_FILES} echo two > a`);
  const { query } = await sandbox.buildWorkspace();
  expect(await query('git diff')).toMatch(/^diff --git a\/a b\/a\n.*\n-one\n\+two$/s);
});

test('submodules and nested repositories keep their own state', async () => {
  const sandbox = await setUpRepository(`git init ../library; (cd ../library; ${COMMIT_FILES})
    for name in same moved dirty absent; do git submodule add ../library $name; done; ${COMMIT_FILES}
    git submodule deinit absent; git -C moved commit --allow-empty -m Later; echo two > dirty/a; git clone ../library nested`);
  const { query } = await sandbox.buildWorkspace();
  const command = 'git status --short; git -C dirty diff; git -C moved log --format=%s';
  expect(await query(command)).toBe(await sandbox.runShell(command));
  expect(await query('git status --short')).toBe(' m dirty\n M moved\n?? nested/');
});

test('a subdirectory has only its own paths, also below a parent with entries', async () => {
  const sandbox = await setUpRepository(`${COMMIT_FILES} echo two > a; echo 31 >> src/b; echo x > src/c`);
  for (const skillFields of [{}, { projectPath: '..' }]) {
    const { query } = await sandbox.buildWorkspace('app/src', { skillFields });
    expect(await query('git status --short; git ls-tree -r --name-only HEAD; git log --format=%s')).toBe(
      ' M b\n?? c\nb\nFirst',
    );
  }
});

test('a directory that is ignored or outside a repository gets no repository', async () => {
  const sandbox = await setUpRepository(`echo build > .gitignore; mkdir build; echo x > build/x; ${COMMIT_FILES}`);
  for (const path of ['app/build', 'skills']) expect((await sandbox.buildWorkspace(path)).fixture.git).toBeUndefined();
});

test('no withheld or earlier content is in any object, and no withheld file is a change', async () => {
  const token = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
  const secretPaths = ['.env', 'denied/changed', 'denied/deleted', 'old', 'ignored', 'removed.log', 'renamed'];
  const sandbox = await setUpRepository(
    `git add -A; git commit -m First; git rm old; echo public > a; git commit -am "Use ${token}"
    echo PRIVATE | tee -a .env denied/changed denied/new .claude/skills/pdf/SKILL.md; git add denied
    printf 'ignored\\n*.log\\n' > .git/info/exclude; git rm --cached ignored; git mv renamed moved.env
    git rm -r denied/deleted removed.log archive queries.json; rm saved.json; echo '[]' > rewritten.json`,
    {
      ...Object.fromEntries([...secretPaths, 'a'].map((path) => [`app/${path}`, `PRIVATE ${path}`])),
      'app/.gitignore': '!.claude/**\n',
      'app/.claude/settings.json': { permissions: { deny: ['Read(denied/**)'] } },
      'app/.claude/skills/pdf/SKILL.md': createSkillFile('Merge PDFs'),
      'app/archive/pdf/SKILL.md': createSkillFile('PRIVATE wording'),
      'app/archive/pdf/notes.md': 'PRIVATE notes',
      'app/queries.json': labelQueries(['merge PRIVATE', 'hum']),
      'app/rewritten.json': labelQueries(['merge PRIVATE again', 'hum']),
      'app/saved.json': { format: 'skill-trigger/eval', query: 'PRIVATE' },
    },
  );
  const { query, workspace } = await sandbox.buildWorkspace('app', { skillPath: 'app/.claude/skills/pdf' });
  expect(await query('git status --short; git diff HEAD; git ls-files')).toBe('.gitignore\na\nrewritten.json');
  const objects = await query('git cat-file --batch --batch-all-objects');
  expect(objects).toMatch(/Use \[secret removed\]/);
  expect(objects + JSON.stringify(readFiles(workspace.rootDirectory))).not.toMatch(/PRIVATE|ghp_|denied|t@example/);
});

test('an emptied file keeps its status and has no content in any object', async () => {
  const hooks = { PreToolUse: [{ matcher: 'Read', hooks: [{ type: 'command', command: 'true' }] }] };
  const sandbox = await setUpRepository(
    'git add -A; git commit -m First; echo PRIVATE >> a; git add a; echo PRIVATE >> a; rm b; echo PRIVATE > d',
    { 'app/.claude/settings.json': { hooks }, 'app/a': 'PRIVATE a', 'app/b': 'PRIVATE b', 'app/c': 'PRIVATE c' },
  );
  const { query } = await sandbox.buildWorkspace();
  expect(await query('git status --short')).toBe('MM a\n D b\n?? d');
  expect(await query('git cat-file --batch --batch-all-objects')).not.toContain('PRIVATE');
});

test("no program of the user's git configuration runs, and the project is not modified", async () => {
  const sandbox = await setUpRepository(`echo '[ab] filter=upper diff=upper' > .gitattributes
    git config filter.upper.clean 'tr a-z A-Z'; echo text > b; ${COMMIT_FILES} echo changed > b`);
  const marker = join(sandbox.root, 'marker');
  const program = sandbox.writeShellScript('program', `touch ${marker}`);
  const keys = ['filter.upper.clean', 'diff.upper.textconv', 'diff.external', 'core.fsmonitor', 'gpg.program'];
  await sandbox.runShell(`for scope in --local --global; do
      for key in ${keys.join(' ')}; do git config $scope $key ${program}; done
      git config $scope core.hooksPath ${sandbox.root}
    done
    for name in reference-transaction post-index-change; do cp ${program} ${sandbox.root}/$name; done`);
  const filesBefore = readFiles(sandbox.cwd);
  const { query } = await sandbox.buildWorkspace();
  expect(await query('git status --short; git diff --name-only; git log -p >/dev/null')).toBe(' M b\nb');
  expect(existsSync(marker)).toBe(false);
  expect(readFiles(sandbox.cwd)).toEqual(filesBefore);
});

test('a partial clone downloads nothing', async () => {
  const sandbox = await setUpRepository(`${COMMIT_FILES} git config uploadpack.allowFilter true; cd ..; mv app origin
    git clone --filter=blob:none --no-checkout file://$PWD/origin app; cd app; git read-tree HEAD; echo x > c`);
  const filesBefore = readFiles(sandbox.cwd);
  const { query } = await sandbox.buildWorkspace();
  expect(await query('git status --short')).toBe('?? c');
  expect(readFiles(sandbox.cwd)).toEqual(filesBefore);
});

test('the same input gives the same commit ids, and staging a change gives another hash', async () => {
  const sandbox = await setUpRepository(`${COMMIT_FILES} echo two > a`);
  const first = await sandbox.buildWorkspace();
  await sandbox.runShell('git commit --amend --no-edit --date=2020-01-01T00:00:00; touch a');
  const second = await sandbox.buildWorkspace();
  expect(await second.query('git log')).toBe(await first.query('git log'));
  expect(second.fixture.hash).toBe(first.fixture.hash);
  await sandbox.runShell('git add a');
  expect((await sandbox.buildWorkspace()).fixture.hash).not.toBe(first.fixture.hash);
});

test('a clean tree depends only on the files', async () => {
  const sandbox = await setUpRepository(`echo '* text' > .gitattributes; printf 'x\\r\\n' > c; ${COMMIT_FILES}
    git switch -c feature; echo two > a; echo x > d; git init nested; echo x > nested/e`);
  const laptop = await sandbox.buildWorkspace('app', { usesCleanTree: true });
  await sandbox.runShell('rm -r nested/.git; git add -A; git commit -m Second; git checkout --detach');
  const ci = await sandbox.buildWorkspace('app', { usesCleanTree: true });
  expect(await laptop.query('git status --short --branch; git log --format=%s')).toBe('## main\nInitial commit');
  expect(await ci.query('git log; git config --list')).toBe(await laptop.query('git log; git config --list'));
  expect(ci.fixture.hash).toBe(laptop.fixture.hash);
});

test.each([
  ['repository', ''],
  ['linked worktree', 'cd ..; mv app main; git -C main worktree add ../app'],
])('a copy of a %s shows its own changes, and changes no other workspace', async (_, script) => {
  const sandbox = await setUpRepository(`${COMMIT_FILES} ${script}`);
  const { workspace, query, temporaryDirectory } = await sandbox.buildWorkspace();
  const filesBefore = readFiles(temporaryDirectory);
  await query('git status; git diff');
  {
    await using copy = await copyWorkspace(temporaryDirectory, workspace);
    expect(await query('echo two > a; echo x > c; git status --short; git add -A', copy)).toBe(' M a\n?? c');
  }
  expect(readFiles(temporaryDirectory)).toEqual(filesBefore);
});

test('masked paths do not show as changes', async () => {
  const sandbox = await setUpRepository(`echo x > c; ${COMMIT_FILES}`);
  const { fixture, query, temporaryDirectory, targetSkills } = await sandbox.buildWorkspace();
  const git = { ...fixture.git, maskedPaths: ['a', 'src/b', 'new [1].md'] };
  const workspace = createWorkspace(temporaryDirectory, targetSkills, { ...fixture, git });
  for (const path of ['a', 'src/b', 'c']) rmSync(join(workspace.directory, path));
  for (const path of ['a', 'new [1].md']) writeFileSync(join(workspace.directory, path), 'other text');
  expect(await query('git status --short; git diff HEAD --name-only', workspace)).toBe(' D c\nc');
});
