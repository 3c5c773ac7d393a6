import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { type Command, parse, type SyntaxNode } from 'unbash';

/** Programs that print a file. A search or a listing, such as `grep` or `ls`, does not load a skill. */
const READ_PROGRAM = /^(.*\/)?(cat|head|tail|sed|awk|less|more|nl|bat|get-content|gc)$/i;
const CHANGE_DIRECTORY_PROGRAM = /^(cd|pushd|set-location)$/i;
const WORKING_DIRECTORY_EXPANSION = /^(\$PWD|\$\{PWD\}|\$\(pwd\))(?=\/)/;

/** Lists the simple commands in source order. */
export function listCommands(node: SyntaxNode | undefined): Command[] {
  if (!node) return [];
  if (node.type === 'Command') return [node];
  if (node.type === 'If') return [node.clause, node.then, ...node.elif, node.else].flatMap(listCommands);
  if (node.type === 'Elif') return [node.clause, node.then].flatMap(listCommands);
  if (node.type === 'Subshell' || node.type === 'BraceGroup') return listCommands(node.body);
  if ('commands' in node) return node.commands.flatMap(listCommands);
  return 'command' in node ? listCommands(node.command) : [];
}

/** Finds the files that shell commands print. The working directory persists between commands, as it does in the CLI. */
export class ShellReadTracker {
  #directory: string;

  constructor(directory: string) {
    this.#directory = directory;
  }

  /** Returns absolute paths. A glob is not expanded, because it selects no particular skill. */
  findReadPaths(script: string): string[] {
    return listCommands(parse(script)).flatMap(({ name, args, redirects }) => {
      const inputFiles = redirects.flatMap((redirect) => (redirect.operator === '<' && redirect.target) || []);
      const paths = [...args.filter((argument) => argument.type === 'Word'), ...inputFiles].map(({ value }) =>
        resolve(this.#directory, value.replace(WORKING_DIRECTORY_EXPANSION, '.')),
      );
      const program = name?.value ?? '';
      if (CHANGE_DIRECTORY_PROGRAM.test(program)) this.#directory = paths.find(existsSync) ?? this.#directory;
      return READ_PROGRAM.test(program) ? paths : [];
    });
  }
}
