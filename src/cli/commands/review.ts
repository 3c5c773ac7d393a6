import { REVIEW_OPTIONS } from '../../features/review/options.ts';
import { defineOptions } from '../../util/options.ts';
import { defineCommand } from '../command.ts';
import { writeLog } from '../log.ts';

export const reviewCommand = defineCommand({
  name: 'review',
  description: 'Edit eval sets in a browser, beside their latest results',
  options: {
    ...REVIEW_OPTIONS,
    ...defineOptions('Output', {
      open: {
        type: 'boolean',
        description: 'Open the page in a browser; --no-open only prints its URL',
        defaultDescription: 'on a terminal',
      },
    }),
  },
  positional: 'skillPath',
  examples: ['review .claude/skills/pdf', 'review skills --proposals proposals.jsonl'],
  async run({ open = process.stderr.isTTY, ...options }) {
    const { formatFilterArguments, review } = await import('../../features/review/index.ts');
    const { formatReview, formatReviewUrl } = await import('../../reporters/terminal/review.ts');
    const { createTemporaryDirectory } = await import('../../util/temporary-directory.ts');
    await using directory = open ? createTemporaryDirectory() : undefined;
    const result = await review({
      ...options,
      onProgress({ url }) {
        writeLog(formatReviewUrl(url));
        if (!directory) return;
        import('../open-private-url.ts')
          .then(({ openPrivateUrl }) => openPrivateUrl(url, directory.path))
          .catch(() => options.onProgress({ type: 'note', message: 'No browser could be started. Open the URL.' }));
      },
    });
    const evalArguments = [
      options.skillPath ?? REVIEW_OPTIONS.skillPath.default,
      ...formatFilterArguments(options),
      ...(options.evalSet ?? []).flatMap((file) => ['--eval-set', file]),
    ];
    return { result, text: formatReview(result, evalArguments), exitCode: 0 };
  },
});
