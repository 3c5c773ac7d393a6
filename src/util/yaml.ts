import {
  Composer,
  CST,
  type Document,
  isMap,
  isNode,
  isPair,
  isScalar,
  Lexer,
  LineCounter,
  Parser,
  type Scalar,
  type ToJSOptions,
  visit,
} from 'yaml';
import { UserError } from './errors.ts';

export interface YamlOptions {
  /** Enables `<<` merge keys. */
  merge?: boolean;
  /** Called for each lexical token with the parser's stack depth. Throw from it to limit the size of the input. */
  onToken?(type: CST.TokenType | null, stackDepth: number): void;
}

const MAX_QUOTED_LENGTH = 200;

/** A valid document from a user's file. Its errors have the form `<file>, line <number>: <message>`. */
export class YamlDocument {
  readonly ast: Document;
  readonly #file: string;
  readonly #lineCounter: LineCounter;

  constructor(ast: Document, file: string, lineCounter: LineCounter) {
    this.ast = ast;
    this.#file = file;
    this.#lineCounter = lineCounter;
  }

  /** Returns the line of the key or list item at `path`, or that of its nearest ancestor if it is missing. */
  getLine(path: readonly PropertyKey[]): number {
    if (path.length === 0) return this.getNodeLine(this.ast.contents);
    const parentPath = path.slice(0, -1);
    const parent = this.ast.getIn(parentPath, true);
    const node = isMap(parent)
      ? parent.items.find(({ key }) => String(key) === path.at(-1))?.key
      : this.ast.getIn(path, true);
    return node ? this.getNodeLine(node) : this.getLine(parentPath);
  }

  getNodeLine(node: unknown): number {
    return this.#lineCounter.linePos((isNode(node) && node.range?.[0]) || 0).line;
  }

  /** `location` is a line number or a key path. */
  createError(location: number | readonly PropertyKey[], message: string): UserError {
    return createLineError(this.#file, typeof location === 'number' ? location : this.getLine(location), message);
  }

  /**
   * Returns the first unquoted scalar that is followed by ` #text`. YAML reads that as a comment, but in `fix issue #12`
   * the author meant it as part of the value. `predicate` receives the scalar's list index or mapping key.
   */
  findTruncatedScalar(predicate: (scalar: Scalar, key: string | number | undefined) => boolean): Scalar | undefined {
    let truncatedScalar: Scalar | undefined;
    visit(this.ast, {
      Scalar(position, scalar, ancestors) {
        if (scalar.type !== 'PLAIN' || !/^[^\s#]/.test(scalar.comment ?? '')) return undefined;
        const parent = ancestors.at(-1);
        const key = typeof position === 'number' ? position : isPair(parent) ? String(parent.key) : undefined;
        if (!predicate(scalar, key)) return undefined;
        truncatedScalar = scalar;
        return visit.BREAK;
      },
    });
    return truncatedScalar;
  }

  /** Converts the document to JavaScript values. Throws a `UserError` for unresolved or excessive aliases. */
  toValue(options?: ToJSOptions): unknown {
    try {
      return this.ast.toJS(options);
    } catch (error) {
      throw this.createError([], `not valid YAML: ${(error as Error).message}.`);
    }
  }
}

function createLineError(file: string, line: number, message: string): UserError {
  return new UserError(`${file}, line ${line}: ${message}`);
}

function* parseTokens(text: string, file: string, lineCounter: LineCounter, { onToken }: YamlOptions) {
  const parser = new Parser(lineCounter.addNewLine);
  lineCounter.addNewLine(0);
  let isScalarText = false;
  for (const lexeme of new Lexer().lex(text)) {
    // YAML would read `key:<no-break space>value` as one string, and report an unrelated error or none.
    if (isScalarText && /^[\w:.-]+:\u00a0/.test(lexeme)) {
      const { line } = lineCounter.linePos(parser.offset);
      throw createLineError(file, line, 'a no-break space follows the colon. Type a plain space.');
    }
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error') return;
    }
    onToken?.(isScalarText ? null : CST.tokenType(lexeme), parser.stack.length);
    isScalarText = lexeme === CST.SCALAR;
  }
  yield* parser.end();
}

/** Replaces the `uniqueKeys` check of the `yaml` package, which takes quadratic time. */
function rejectDuplicateKeys(document: YamlDocument): void {
  visit(document.ast, {
    Map(_, map) {
      const keys = new Set<unknown>();
      for (const { key } of map.items) {
        if (!isScalar(key)) continue;
        if (keys.has(key.value)) {
          const quotedKey = JSON.stringify(String(key.value).slice(0, MAX_QUOTED_LENGTH));
          throw document.createError(document.getNodeLine(key), `the key ${quotedKey} appears twice. Keep one.`);
        }
        keys.add(key.value);
      }
    },
  });
}

/**
 * Parses a stream of one or more documents. Throws a `UserError` for a syntax error, an unknown tag, a duplicate key or
 * a no-break space after a colon. `file` is used only in error messages.
 */
export function parseYamlDocuments(text: string, file: string, options: YamlOptions = {}): YamlDocument[] {
  const lineCounter = new LineCounter();
  const tokens = [...parseTokens(text.replace(/\r(?!\n)/g, '\n'), file, lineCounter, options)];
  const composer = new Composer({ uniqueKeys: false, merge: options.merge, logLevel: 'error' });
  return Array.from(composer.compose(tokens, true, text.length), (ast) => {
    const document = new YamlDocument(ast, file, lineCounter);
    const [error] = [...ast.errors, ...ast.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')];
    if (error) {
      throw document.createError(
        lineCounter.linePos(error.pos[0]).line,
        `not valid YAML: ${error.message.slice(0, MAX_QUOTED_LENGTH)}. Check the indentation, and put the text in quotes.`,
      );
    }
    rejectDuplicateKeys(document);
    return document;
  });
}

/** Like `parseYamlDocuments`, for a file that must contain only one document. An empty file has the value null. */
export function parseYamlDocument(text: string, file: string): YamlDocument {
  if (text.startsWith('```')) throw createLineError(file, 1, 'this is a Markdown code fence. Remove both fence lines.');
  const [document, extraDocument] = parseYamlDocuments(text, file);
  if (extraDocument) throw extraDocument.createError([], 'a second YAML document starts here. Remove the "---" line.');
  return document as YamlDocument;
}
