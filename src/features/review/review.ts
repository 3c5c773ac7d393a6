import { addAbortListener } from 'node:events';
import { existsSync } from 'node:fs';
import { z } from 'zod';
import type { ReviewedFile, ReviewResult } from '../../formats/review.ts';
import { listSavedEvaluations } from '../../results/saved-evaluations.ts';
import { resolveSkillSelection } from '../../session/skill-selection.ts';
import { UserError } from '../../util/errors.ts';
import { resolveOptions } from '../../util/resolve-options.ts';
import { formatCount } from '../../util/text/format.ts';
import { getDefaultProposalFile, removeProposals } from '../harvest/index.ts';
import { REVIEW_OPTIONS, type ReviewOptions } from './options.ts';
import { createProposalViews } from './proposal-view.ts';
import { findEditableSets } from './review-sets.ts';
import { parseRequest, saveEdits } from './save-edits.ts';
import { type Routes, startServer } from './server.ts';
import { createSetView, indexResults, type ResultIndex } from './set-view.ts';

/** Serves a page for editing eval sets, until the user finishes or `signal` is aborted. Consumes no tokens. */
export async function review(userOptions: ReviewOptions = {}): Promise<ReviewResult> {
  const options = resolveOptions(REVIEW_OPTIONS, userOptions);
  const { signal = new AbortController().signal } = options;
  signal.throwIfAborted();
  const selection = resolveSkillSelection(options, { allowsUnloaded: true });
  const sets = findEditableSets(selection, options);
  if (options.proposals && !existsSync(options.proposals)) throw new UserError(`${options.proposals}: no such file.`);
  const proposalFile = options.proposals ?? getDefaultProposalFile({});
  const skillNames = new Set(sets.flatMap((set) => set.skillNames));
  const title = skillNames.size > 1 ? formatCount(skillNames.size, 'skill') : [...skillNames][0];

  function createState(resultIndex: ResultIndex) {
    const setViews = sets.map((set) => createSetView(set, resultIndex));
    const proposals = createProposalViews(proposalFile, sets, setViews);
    return { title, notes: selection.notes, sets: setViews, proposals };
  }
  const initialSets = createState(new Map()).sets;
  if (initialSets.every(({ revision }) => !revision)) throw new UserError(initialSets[0]?.error);

  const savedFiles = new Map<string, ReviewedFile>();
  const { promise: finished, resolve: finish } = Promise.withResolvers<unknown>();
  const routes: Routes = {
    'GET state': () => createState(indexResults(listSavedEvaluations(options.resultsDir))),
    'POST save'(body) {
      const counts = saveEdits(sets, body);
      const totals = savedFiles.getOrInsert(counts.file, { file: counts.file, added: 0, edited: 0, deleted: 0 });
      for (const key of ['added', 'edited', 'deleted'] as const) totals[key] += counts[key];
      return counts;
    },
    'POST remove-proposals'(body) {
      removeProposals(proposalFile, new Set(parseRequest(z.array(z.string()), body)));
      return {};
    },
    'POST finish'() {
      setImmediate(finish);
      return {};
    },
  };
  await using server = await startServer(routes, options.port);
  using _abortListener = addAbortListener(signal, finish);
  options.onProgress?.({ type: 'listening', url: server.url });
  await finished;
  return { format: 'skill-trigger/review', version: 1, files: [...savedFiles.values()] };
}
