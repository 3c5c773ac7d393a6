import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { ScanSummary, Watermark } from '../formats/transcript-scan.ts';
import { requireService } from '../runner/host.ts';
import type { TranscriptSource } from '../runner/transcripts.ts';
import { getStats } from '../skills/directories.ts';
import { UserError } from '../util/errors.ts';
import { loadHostAdapter } from './host-registry.ts';
import type { TranscriptOptions } from './options.ts';
import { groupTurnsIntoTasks, type TranscriptTask } from './transcript-tasks.ts';

/** Transcripts are read synchronously, so the scan yields to the event loop at this interval to receive signals. */
const YIELD_INTERVAL_MS = 50;

type ReadErrorHandler = (path: string, error: unknown) => void;

function listTranscriptFiles(source: TranscriptSource, directory: string, onError: ReadErrorHandler): string[] {
  try {
    return readdirSync(directory, { withFileTypes: true }).flatMap((entry) => {
      const path = join(directory, entry.name);
      if (entry.isDirectory()) return listTranscriptFiles(source, path, onError);
      return source.isTranscriptFile(entry.name) ? path : [];
    });
  } catch (error) {
    onError(directory, error);
    return [];
  }
}

export function addScanNote({ notes }: ScanSummary, { onProgress }: TranscriptOptions, message: string): void {
  notes.push(message);
  onProgress?.({ type: 'note', message });
}

/**
 * Calls `onTask` for each task after the watermark, and advances `state.watermark` in memory. The caller saves the state
 * only after it has written its output. A task that was continued or forked is passed again, so `onTask` must deduplicate.
 */
export async function readNewTasks(
  options: TranscriptOptions,
  state: { watermark: Watermark },
  onTask: (task: TranscriptTask, file: string) => void,
): Promise<ScanSummary> {
  const adapter = await loadHostAdapter();
  const source = requireService(adapter, adapter.transcripts, 'reading transcripts');
  const rootPath = resolve(options.transcripts ?? source.getDefaultDirectory());
  const rootStats = getStats(rootPath);
  if (options.transcripts && !rootStats) throw new UserError(`${options.transcripts}: no such file or directory.`);

  const summary: ScanSummary = { transcripts: 0, changed: 0, notes: [] };
  const handleReadError: ReadErrorHandler = (path, error) => {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (!syscall) throw error;
    if (code !== 'ENOENT')
      addScanNote(summary, options, `${path}: cannot be read (${code}). The next scan retries it.`);
  };
  const entriesByFile = new Map(state.watermark.map((entry) => [entry.file, entry]));
  const files = new Set(
    rootStats?.isFile() ? [rootPath] : listTranscriptFiles(source, rootPath, handleReadError).sort(),
  );
  let lastYieldTime = performance.now();
  for (const file of files) {
    const stats = getStats(file);
    if (!stats?.isFile()) continue;
    summary.transcripts++;
    const previousEntry = entriesByFile.get(file);
    if (previousEntry?.size === stats.size && previousEntry.modified === stats.mtimeMs) continue;
    try {
      let cursor = previousEntry?.bookmark;
      for (const task of groupTurnsIntoTasks(source.readTurns(file, cursor))) {
        onTask(task, file);
        // The cursor stays at the start of the last task, because that task can still get more turns.
        cursor = task[0].cursor;
        if (performance.now() - lastYieldTime < YIELD_INTERVAL_MS) continue;
        await setImmediate();
        options.signal?.throwIfAborted();
        lastYieldTime = performance.now();
      }
      entriesByFile.set(file, { file, size: stats.size, modified: stats.mtimeMs, bookmark: cursor });
      summary.changed++;
    } catch (error) {
      handleReadError(file, error);
    }
  }
  options.signal?.throwIfAborted();
  if (summary.transcripts === 0)
    addScanNote(summary, options, `${rootPath}: no transcripts were found. Pass their directory with --transcripts.`);
  state.watermark = [...entriesByFile.values()].filter(({ file }) => files.has(file) || getStats(file));
  return summary;
}
