import { mkdtempDisposableSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import which from 'which';
import { quoteForShell } from '../../../src/util/text/shell-quote.ts';

test.each([
  ['skills/pdf', 'skills/pdf', 'skills/pdf'],
  ['skills\\pdf', "'skills\\pdf'", 'skills\\pdf'],
  ["it's $HOME", "'it'\\''s $HOME'", "'it''s $HOME'"],
  ['it’s', "'it’s'", "'it’’s'"],
  ['@a,b', '@a,b', "'@a,b'"],
  ['=ls', "'=ls'", "'=ls'"],
  ['1kb', '1kb', "'1kb'"],
  ['$a\n\x1b', "$'$a\\n\\x1b'", '"`$a`n$([char]27)"'],
])('%j is quoted for each shell', (text, posix, powershell) => {
  expect([quoteForShell(text, 'posix'), quoteForShell(text, 'powershell')]).toEqual([posix, powershell]);
});

const FRAGMENTS = [...'a1 -=.,:;/\\\'"`$@%#&|<>(){}[]*?!~‘’“”–é\n\t\x1b', '--query=', '$(a)'];
const TEXTS = await fc.sample(fc.string({ unit: fc.constantFrom(...FRAGMENTS), minLength: 1 }), {
  seed: 1,
  numRuns: 300,
});

test.for([
  ['bash', 'posix', []],
  ['zsh', 'posix', []],
  ['pwsh', 'powershell', ['-NoProfile']],
])(
  '%s passes each quoted argument to a program unchanged',
  async ([program, shell, flags], { skip, onTestFinished }) => {
    if (!which.sync(program, { nothrow: true })) skip(`${program} is not installed`);
    const directory = mkdtempDisposableSync(join(tmpdir(), 'st-test-'));
    onTestFinished(directory.remove);
    writeFileSync(
      join(directory.path, 'echo.js'),
      "require('node:fs').writeFileSync('args.json', JSON.stringify(process.argv.slice(2)))",
    );
    const script = shell === 'posix' ? 'script.sh' : 'script.ps1';
    writeFileSync(
      join(directory.path, script),
      `node echo.js ${TEXTS.map((text) => quoteForShell(text, shell)).join(' ')}`,
    );
    // Git Bash would convert arguments that resemble POSIX paths.
    await execa(program, [...flags, script], {
      cwd: directory.path,
      env: { MSYS_NO_PATHCONV: '1', POWERSHELL_TELEMETRY_OPTOUT: '1' },
    });
    expect(JSON.parse(readFileSync(join(directory.path, 'args.json'), 'utf8'))).toEqual(TEXTS);
  },
);
