const NEGATIVE_HEADING = /^#.*\b(not|non|never|out of scope)\b/i;
const STATEMENT_BOUNDARY = /^\s*(?:[-*]|\d+\.) |(?<=\.)\s+/m;
const STATEMENT_LENGTH_LIMIT = 200;

function splitStatements(section: string): string[] {
  return section
    .replace(/^#.*/, '')
    .split(STATEMENT_BOUNDARY)
    .map((text) =>
      text
        .replace(/[<>`*]/g, '')
        .replace(/\s+/g, ' ')
        .trim()
        .replace(/\.$/, ''),
    )
    .filter((statement) => statement !== '' && statement.length < STATEMENT_LENGTH_LIMIT);
}

/** Returns the sentences and list items of a skill's `body`. Those under a negative heading are out of scope. */
export function extractStatements(body: string): { inScope: string[]; outOfScope: string[] } {
  const sections = body.replace(/```.*?```/gs, '').split(/^(?=#)/m);
  return {
    inScope: sections.filter((section) => !NEGATIVE_HEADING.test(section)).flatMap(splitStatements),
    outOfScope: sections.filter((section) => NEGATIVE_HEADING.test(section)).flatMap(splitStatements),
  };
}
