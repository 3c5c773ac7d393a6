import { mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { authorizeToolCall } from '../../../../src/hosts/claude-code/guard.ts';
import { toNativePath } from '../../../../src/hosts/shared/read-only/paths.ts';
import { writeFiles } from '../../../support/sandbox.ts';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'st-test-')));
const workspace = join(root, 'project');
const outside = join(root, 'private.txt');
writeFiles(root, {
  'private.txt': 'text',
  'project/a.txt': 'text',
  'project/src/b.json': '{}',
  'project/bare/HEAD': 'ref: refs/heads/main',
  'project/bare/objects/x': '',
  'unusual/--pre=sh': '',
});
symlinkSync(outside, join(workspace, 'link'));
afterAll(() => rmSync(root, { recursive: true }));

function getDenialReason(tool_name, tool_input, { workspaceDirectory = workspace, ...hookInput } = {}) {
  const input = { hook_event_name: 'PreToolUse', tool_name, tool_input, ...hookInput };
  return authorizeToolCall(input, { workspaceDirectory }).hookSpecificOutput?.permissionDecisionReason;
}

const splitLines = (text) => text.trim().split(/\s*\n\s*/);
const listDenied = (tool, commands) => commands.filter((command) => getDenialReason(tool, { command }));

test('Bash commands that only read the workspace are allowed', () => {
  const commands = splitLines(String.raw`
    ls -la
    ls ${workspace}/src/ 2>/dev/null || echo "no src"
    cat a.txt | head -n 5; tail -20 "src/b.json"
    cat missing.txt 2>&1
    wc -l src/*.json *.txt **/*.ts .*
    ls -d */ .git*/
    cd src && cat ../a.txt
    cd ${workspace} && git status --short
    cd missing && ls
    find . -type f \( -name "*.ts" -o -name '*.js' \) -not -path '*/node_modules/*' -mtime -1 | sort | head
    find . -name '*.txt' | grep -v test | head -5 | xargs wc -l
    find . -print0 2>/dev/null | xargs -0 grep -l TODO
    git ls-files | xargs wc -l
    grep -rl TODO . | xargs cat
    grep -rn "/api/users" --include=*.ts src
    grep -rn '//' src
    grep -A 3 -E '^(a|b)$' a.txt
    grep -e /api/ -- a.txt
    rg -n --hidden -g '!dist' 'fn \w+\(' .
    rg --files | cut -d/ -f1 | cut -d '/' -f 2 | sort -t/ -k2 | uniq -c | tr / _
    sed -n '1,20p' a.txt
    ls | sed 's|[^/]*/||; s/a/b/g'
    jq -r '.scripts.env // "none"' src/b.json
    git diff --stat HEAD~1..HEAD -- src && git diff --cached
    git --no-pager log --oneline -5 --format='%h %s' @{u}..
    git -C src show HEAD:a.txt
    git branch -a; git branch --show-current; git tag --list 'v*'; git remote -v; git stash list; git reflog -5
    git config --get user.name
    if [ -f a.txt ]; then cat < a.txt; else echo none; fi
    [[ -d src && ! -f x ]] && pwd
    LC_ALL=C timeout 5 ls >/dev/null
    echo "---" === '$HOME' /etc
    tree -L 2 -I node_modules; du -sh .; file a.txt; stat a.txt; diff a.txt /dev/null
    date +%Y-%m-%d; which node; node --version; python3 --version
  `);
  expect(listDenied('Bash', [...commands, 'ls\n# A comment\npwd'])).toEqual([]);
});

test.each([
  [
    'write',
    `
      touch x
      ls && rm a.txt
      echo x > a.txt
      ls >> x
      ls >& x
      cat <> x
      ls | tee x
      sed -i s/a/b/ a.txt
      sed -n 'w x' a.txt
      sed 's/a/b/w x' a.txt
      sed 's/[/]/g;s/w a/b/' a.txt
      sort -ro x a.txt
      sort --out=x a.txt
      uniq a.txt x
      uniq - x
      uniq *
      tree -o x
      find . -delete
      find . -fprint x
      date -s tomorrow
      hostname other
      git init
      git commit -m x
      git branch new
      git branch -D main
      git tag v1
      git stash
      git remote add a b
      git reflog expire --all
      git config user.name x
      git diff --output=x
      git log --outp x`,
  ],
  [
    'execute',
    String.raw`
      ./ls
      sh -c ls
      node -e 1
      ls $(touch x)
      echo "$(touch x)"
      ls [$(touch x)]
      cat <(touch x)
      ls &
      ls() { touch x; }
      PATH=. ls
      GIT_EXTERNAL_DIFF=x git diff
      timeout 5 touch x
      find . -exec touch x \;
      find . -ex""ec touch x +
      find . | xargs rm
      rg --pre sh x
      grep --filter='*:sh' x
      sort --compress-program=sh
      sed 1e a.txt
      awk 'BEGIN { system("x") }'
      printf -v 'a[$(x)]' x
      [[ -v 'a[$(x)]' ]]
      [[ 1 -eq 'a[$(x)]' ]]
      git -c core.pager=x log
      git grep -Osh x
      git fetch
      cd bare && git log
      git -C bare log
      if true; then touch x; fi
      ls 'unterminated`,
  ],
  [
    'read outside the workspace',
    String.raw`
      cat ${outside}
      cat ../private.txt
      cat .\./private.txt
      cat src/../../private.txt
      cat link
      cat ../missing
      cat ~/x
      cat $HOME/x
      cat {..,.}/private.txt
      cat .*/private.txt
      cat */../../private.txt
      cat < ${outside}
      ls ${workspace}-other
      ls ${workspace}*
      echo ${root}/*
      cd
      cd -
      cd .. && ls
      cd missing; cat ../private.txt
      false && cd src; cat ../private.txt
      cd src || cat ../private.txt
      cd src | cat ../private.txt
      ! cd src && cat ../private.txt
      grep -r x ${root}
      grep -f${outside} a.txt
      grep --file=${outside} a.txt
      grep -e x ${outside}
      grep ${outside} -e x
      rg --files ${root}
      find ${root}
      find -L ${root}
      git -C .. status
      git --git-dir=${root} log
      git diff --no-index ${outside} a.txt
      git config --list
      echo ${outside} | xargs cat
      cat a.txt | xargs cat
      find . -printf ${outside}x | xargs cat
      find . | sed s/a/b/ | xargs cat
      find . | xargs cat < a.txt
      wc --files0-from=a.txt
      sha256sum -c a.txt
      jq -n env
      jq -n '$ENV'
      env
      echo $TOKEN
      ps aux`,
  ],
])('Bash commands that %s are denied', (_, text) => {
  expect(listDenied('Bash', splitLines(text))).toEqual(splitLines(text));
});

test('a file name cannot become an option', () => {
  const options = { workspaceDirectory: join(root, 'unusual') };
  const isDenied = (command) => !!getDenialReason('Bash', { command }, options);
  expect(['rg x *', 'ls | xargs grep x', 'rg x ./*'].map(isDenied)).toEqual([true, true, false]);
});

test('PowerShell commands that only read the workspace are allowed', () => {
  const commands = splitLines(String.raw`
    Get-ChildItem -Recurse -Include *.ts, *.js | Select-Object -First 20 Name,Length | Format-Table
    get-content .\src\b.json -TotalCount 5 2>$null
    Get-Content "${workspace}/a.txt" | Measure-Object -Line
    dir src; Test-Path 'a b.txt'
    Select-String -Path src\*.json -Pattern 'https://(a|b)$'
    gci | sls 'TODO:'
    Set-Location -Path src; ls
    git status && git log --oneline -5 2>&1
  `);
  expect(listDenied('PowerShell', commands)).toEqual([]);
});

test('PowerShell commands that write, execute or read outside the workspace are denied', () => {
  const commands = splitLines(String.raw`
    Remove-Item a.txt
    ls; Set-Content a.txt x
    ls > x
    ls | Out-File x
    ls | ForEach-Object Delete
    ls | Where-Object { rm a.txt }
    echo (rm a.txt)
    echo "$(rm a.txt)"
    echo 'a’; rm a.txt; echo ‘b'
    & ./script.ps1
    git init
    git log --output=x
    Get-Content ..\private.txt
    Get-Content a.txt,${outside}
    Get-Content -Path:${outside}
    Get-Content ~\x
    Get-Content \\server\share\x
    Get-Content C:\Windows\win.ini
    Get-ChildItem Env:
    echo $env:TOKEN
    echo ${root} | Get-ChildItem
    Select-String x ${outside}
    Select-String ${outside} -Pattern x
    Select-String ${outside} -Patt x
    cd ..; ls
    cd; ls
  `).concat(`echo ${root} |\n Get-ChildItem`);
  expect(listDenied('PowerShell', commands)).toEqual(commands);
});

test.each([
  ['Read', { file_path: 'a.txt' }, true],
  ['Read', { file_path: join(workspace, 'missing/x') }, true],
  ['Read', { file_path: outside }, false],
  ['Read', { file_path: ` ${outside}` }, false],
  ['Read', { file_path: '~/x' }, false],
  ['Read', { file_path: 'link' }, false],
  ['Read', { file_path: 7 }, false],
  ['Grep', { pattern: '/etc' }, true],
  ['Grep', { pattern: 'x', path: '..' }, false],
  ['Glob', { pattern: '{src,test}/**/*.{ts,js}' }, true],
  ['Glob', { pattern: `${workspace}/**` }, true],
  ['Glob', { pattern: '*', path: root }, false],
  ['Glob', { pattern: `${root}/*` }, false],
  ['Glob', { pattern: '../*' }, false],
  ['Glob', { pattern: '{src,..}/*' }, false],
  ['Glob', { pattern: `{src,${root}}/*` }, false],
  ['Bash', { command: 'ls', run_in_background: true }, false],
  ['Write', { file_path: 'a.txt' }, false],
])('%s with %j is allowed: %s', (tool, input, isAllowed) => {
  expect(getDenialReason(tool, input) === undefined).toBe(isAllowed);
});

test("paths are relative to the shell's current directory, which must be in the workspace", () => {
  expect(getDenialReason('Bash', { command: 'cat ../a.txt' }, { cwd: join(workspace, 'src') })).toBeUndefined();
  expect(getDenialReason('Bash', { command: 'ls' }, { cwd: root })).toMatch(/^Permission to use Bash has been denied/);
});

test('a run can read its own saved tool results, and not those of another conversation', () => {
  const options = { transcript_path: join(root, 'projects/run.jsonl') };
  const readResult = (id) => getDenialReason('Read', { file_path: `${root}/projects/${id}/tool-results/a` }, options);
  expect([readResult('run'), readResult('other')]).toEqual([undefined, expect.stringContaining('denied')]);
});

test('a Git Bash path has a drive letter only on Windows', () => {
  expect(['win32', 'linux'].map((platform) => toNativePath('/c/app', platform))).toEqual(['c:/app', '/c/app']);
});

test('no command text makes the guard throw, or hides a write that precedes it', async () => {
  const fragments = [...`'"\\|&;<>(){}[]*$#~ \n\0`, 'ls', 'cd ', 'git ', 'xargs ', 'a.txt', '..', '/', '-C '];
  const text = fc.array(fc.constantFrom(...fragments), { maxLength: 12 }).map((parts) => parts.join(''));
  const property = fc.property(fc.constantFrom('Bash', 'PowerShell'), text, (tool, command) => {
    getDenialReason(tool, { command: `ls ${command}` });
    expect(getDenialReason(tool, { command: `ls; rm a.txt ${command}` })).toBeDefined();
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});
