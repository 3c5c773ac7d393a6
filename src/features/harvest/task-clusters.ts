import type { Signature, TaskRecord } from '../../formats/harvest.ts';
import { SECRET_PLACEHOLDER } from '../../util/secrets.ts';
import { computeJaccardSimilarity, extractStems } from '../../util/text/words.ts';

/** The records of one recurring task. */
export interface TaskCluster {
  records: TaskRecord[];
  /** The signatures of the first records. A record that is similar to any of them belongs to the cluster. */
  signatures: Signature[];
}

const MAX_SIGNATURES_PER_CLUSTER = 10;
const ANALYZED_PROMPT_LENGTH = 400;
/** Two records match if the Jaccard similarity of their words reaches this value. */
const SUFFICIENT_WORD_SIMILARITY = 0.5;
/** They also match if it reaches this value, and its sum with the similarity of their programs reaches the next. */
const MIN_WORD_SIMILARITY = 0.2;
const MIN_COMBINED_SIMILARITY = 0.75;
/** These programs occur in most tasks, so they do not distinguish any. */
const COMMON_PROGRAM = /^(cd|ls|cat|echo|pwd|head|tail|grep|rg|find|sed|wc|sort|mkdir|git (status|diff|log))\b/;
const PROGRAM =
  /(?:^Bash:|&&|\|+|;) *(?:sudo )?(?:\S*\/)?([a-z][\w.-]*(?: (?:run )?[a-z][a-z-]*(?= |$))?)|^(mcp__\w+)/gm;

interface IndexEntry {
  wordCount: number;
  programs: Set<string>;
  /** Undefined for the signature of a cluster that was already drafted or skipped. */
  cluster?: TaskCluster;
}

/** An inverted index, so that a signature is compared only with those that share a word with it. */
class SignatureIndex {
  readonly #entriesByWord = new Map<string, IndexEntry[]>();

  addSignature({ words, programs }: Signature, cluster?: TaskCluster): void {
    const entry = { wordCount: words.length, programs: new Set(programs), cluster };
    for (const word of words) this.#entriesByWord.getOrInsert(word, []).push(entry);
  }

  /** Returns a matching entry without a cluster if there is one, and otherwise the most similar match. */
  findBestMatch({ words, programs }: Signature): IndexEntry | undefined {
    const sharedWordCounts = new Map<IndexEntry, number>();
    for (const word of words)
      for (const entry of this.#entriesByWord.get(word) ?? [])
        sharedWordCounts.set(entry, (sharedWordCounts.get(entry) ?? 0) + 1);
    const programSet = new Set(programs);
    let bestMatch: { entry: IndexEntry; similarity: number } | undefined;
    for (const [entry, sharedCount] of sharedWordCounts) {
      const wordSimilarity = sharedCount / (words.length + entry.wordCount - sharedCount);
      if (wordSimilarity < MIN_WORD_SIMILARITY) continue;
      const similarity = wordSimilarity + computeJaccardSimilarity(programSet, entry.programs);
      if (wordSimilarity < SUFFICIENT_WORD_SIMILARITY && similarity < MIN_COMBINED_SIMILARITY) continue;
      if (!entry.cluster) return entry;
      if (!bestMatch || similarity > bestMatch.similarity) bestMatch = { entry, similarity };
    }
    return bestMatch?.entry;
  }
}

function computeSignature({ prompt, steps }: TaskRecord): Signature {
  const programs = steps
    .filter((step) => /^(Bash:|mcp__)/.test(step))
    .flatMap((step) => [...(step.split('\n')[0] ?? '').matchAll(PROGRAM)])
    .map(([, program, mcpTool]) => program ?? mcpTool ?? '')
    .filter((program) => !COMMON_PROGRAM.test(program));
  return {
    words: [...extractStems(prompt.slice(0, ANALYZED_PROMPT_LENGTH).replaceAll(SECRET_PLACEHOLDER, ''))],
    programs: [...new Set(programs)],
  };
}

/** Returns the clusters, largest first. Records that match `processedSignatures` are omitted, so no task is drafted twice. */
export function clusterTasks(records: TaskRecord[], processedSignatures: Signature[]): TaskCluster[] {
  const index = new SignatureIndex();
  for (const signature of processedSignatures) index.addSignature(signature);
  const clusters = new Set<TaskCluster>();
  for (const record of records) {
    const signature = computeSignature(record);
    const match = index.findBestMatch(signature);
    if (signature.words.length === 0 || (match && !match.cluster)) continue;
    const cluster = match?.cluster ?? { records: [], signatures: [] };
    clusters.add(cluster);
    if (cluster.records.push(record) > MAX_SIGNATURES_PER_CLUSTER) continue;
    cluster.signatures.push(signature);
    index.addSignature(signature, cluster);
  }
  return [...clusters].sort((a, b) => b.records.length - a.records.length);
}
