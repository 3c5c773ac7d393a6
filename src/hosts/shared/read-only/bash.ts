import { existsSync, readdirSync, statSync } from 'node:fs';
import type { Command, Redirection, Statement, SyntaxNode, Word, WordPart } from 'unbash';
import { parse } from 'unbash';
import type { ReadScope } from './paths.ts';
import { isReadablePath, isReadablePattern, resolveInScope } from './paths.ts';
import { isReadOnlyProgramCall } from './programs.ts';
import { isReadOnlyXargsCall } from './xargs.ts';

const HARMLESS_ASSIGNMENT = /^((LC_[A-Z]+|LANG|TZ|NO_COLOR)=[\w.-]*|(GIT_)?PAGER=(cat)?)$/;
/** The Bash tool can run zsh, which also expands `=program` and `$=name`. */
const ZSH_EXPANSION = /^=\w|\$[=~^+]/;

function isLiteralPart(part: WordPart): boolean {
  if (part.type === 'DoubleQuoted') return part.parts.every(isLiteralPart);
  if (part.type === 'Glob') return (part.parts ?? []).every(isLiteralPart);
  return part.type === 'SingleQuoted' || (part.type === 'Literal' && !ZSH_EXPANSION.test(part.text));
}

/** Whether the value of `word` is known without running anything, apart from its wildcards. */
function isLiteralWord(word: SyntaxNode | undefined): word is Word {
  if (word?.type !== 'Word' || word.text.startsWith('~')) return false;
  return word.parts ? word.parts.every(isLiteralPart) : !ZSH_EXPANSION.test(word.text);
}

const hasWildcard = ({ parts = [] }: Word) => parts.some(({ type }) => type === 'Glob');

/** A wildcard at the start of a word can also expand to an option, if a file has such a name. */
function isSafeWildcard({ value }: Word, scope: ReadScope): boolean {
  const canExpandToOption =
    /^[-*?[]/.test(value) &&
    scope.workingDirectories.some((directory) => readdirSync(directory).some((name) => name.startsWith('-')));
  return !canExpandToOption && isReadablePattern(value, scope);
}

function isReadOnlyRedirection(redirection: Redirection, scope: ReadScope): boolean {
  if (redirection.type === 'HereDoc' || redirection.descriptor?.type === 'FileDescriptorVariable') return false;
  const { operator, target } = redirection;
  if (!isLiteralWord(target) || hasWildcard(target)) return false;
  if (operator === '<<<' || target.value === '/dev/null') return true;
  return operator === '<' ? isReadablePath(target.value, scope) : operator === '>&' && /^[12]$/.test(target.value);
}

const getCall = ({ name, args }: Command) => [name, ...args].map((word) => (isLiteralWord(word) ? word.value : ''));

/** Whether a command's only input is its pipe, and its errors stay out of its output. */
const hasPlainStreams = ({ redirects }: Command) =>
  redirects.every((redirect) => redirect.type === 'Redirect' && redirect.operator === '>');

/** Walks a script in execution order, and tracks the directories that `cd` can make current. */
class ScriptChecker {
  #scope: ReadScope;
  readonly #visitedDirectories: Set<string>;

  constructor(scope: ReadScope) {
    this.#scope = scope;
    this.#visitedDirectories = new Set(scope.workingDirectories);
  }

  acceptsStatements(statements: readonly Statement[]): boolean {
    return statements.every(({ command, background }) => {
      this.#forgetCurrentDirectory();
      return !background && this.#acceptsNode(command);
    });
  }

  /** Called wherever an earlier `cd` may have failed, been skipped, or run in a subshell. */
  #forgetCurrentDirectory(): void {
    this.#scope = { ...this.#scope, workingDirectories: [...this.#visitedDirectories] };
  }

  #acceptsNode(node: SyntaxNode): boolean {
    switch (node.type) {
      case 'Command':
        return this.#acceptsCommand(node, []);
      case 'AndOr':
        return node.commands.every((command, index) => {
          if (node.operators.slice(0, index).includes('||')) this.#forgetCurrentDirectory();
          return this.#acceptsNode(command);
        });
      case 'Pipeline': {
        const commands = node.commands.filter((command) => command.type === 'Command');
        return (
          commands.length === node.commands.length &&
          commands.every(
            (command, index) =>
              command.name?.value !== 'cd' &&
              this.#acceptsCommand(command, node.operators.includes('|&') ? [] : commands.slice(0, index)),
          )
        );
      }
      case 'If': {
        const branches = [node, ...node.elif].flatMap((branch) => [branch.clause, branch.then]);
        const isAccepted = [...branches, node.else].every((list) => this.acceptsStatements(list?.commands ?? []));
        this.#forgetCurrentDirectory();
        return isAccepted;
      }
      case 'TestCommand':
      case 'TestGroup':
        return this.#acceptsNode(node.expression);
      case 'TestNot':
        return this.#acceptsNode(node.operand);
      case 'TestLogical':
        return node.operands.every((operand) => this.#acceptsNode(operand));
      case 'TestUnary':
        return (
          isLiteralWord(node.operand) && isReadOnlyProgramCall(['test', node.operator, node.operand.value], this.#scope)
        );
      default:
        return false;
    }
  }

  #acceptsCommand(command: Command, upstreamCommands: Command[]): boolean {
    const scope = this.#scope;
    const words = [command.name, ...command.args];
    if (!words.every(isLiteralWord)) return false;
    if (command.prefix.some((part) => part.type === 'Assignment' && !HARMLESS_ASSIGNMENT.test(part.text))) return false;
    if (!command.redirects.every((redirection) => isReadOnlyRedirection(redirection, scope))) return false;
    const wildcards = words.filter(hasWildcard);
    if (!wildcards.every((word) => isSafeWildcard(word, scope))) return false;

    const call = getCall(command);
    if (call[0] === 'cd') return wildcards.length === 0 && this.#changeDirectory(call.slice(1));
    if (call[0] === 'xargs')
      return (
        [...upstreamCommands, command].every(hasPlainStreams) &&
        isReadOnlyXargsCall(call, upstreamCommands.map(getCall), scope)
      );
    const hasTimeout = call[0] === 'timeout' && /^\d+[sm]?$/.test(call[1] ?? '');
    return isReadOnlyProgramCall(call.slice(hasTimeout ? 2 : 0), scope, wildcards.length > 0);
  }

  #changeDirectory([path, ...otherArgs]: string[]): boolean {
    if (!path || otherArgs.length > 0 || /^[-+]/.test(path) || !isReadablePath(path, this.#scope)) return false;
    // With CDPATH, the shell searches other directories for a plain name.
    if (process.env.CDPATH && !/^\.{0,2}\//.test(path)) return false;
    const targets = resolveInScope(path, this.#scope).filter(
      (file) => existsSync(file) && statSync(file).isDirectory(),
    );
    // Without a target, `cd` fails and the shell reports that.
    if (targets.length > 0) this.#scope = { ...this.#scope, workingDirectories: targets };
    for (const target of targets) this.#visitedDirectories.add(target);
    return true;
  }
}

/** Whether `command` consists of known programs that only read inside `scope`. Expansions other than wildcards are denied. */
export function isReadOnlyBashCommand(command: string, scope: ReadScope): boolean {
  const script = parse(command);
  return !script.errors?.length && new ScriptChecker(scope).acceptsStatements(script.commands);
}
