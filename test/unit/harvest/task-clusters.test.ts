import { expect, test } from 'vitest';
import { clusterTasks } from '../../../src/features/harvest/task-clusters.ts';

const getRecordIds = (clusters) => clusters.map(({ records }) => records.map(({ id }) => id));

test('paraphrases of one task form a cluster, and tasks that share only their programs do not', () => {
  const renewalCommands = ['certbot renew --cert-name x', 'cd /etc && sudo systemctl reload nginx'];
  const codingCommands = ['npm test', 'git commit -m x'];
  const records = [
    ['renew the TLS certificate for the shop', renewalCommands],
    ['fix the rounding of tax on refunds', codingCommands],
    ['the blog certificate expires tomorrow, renew it', renewalCommands],
    ['fix the crash when a cart is empty', codingCommands],
    ['Can you renew our staging certificates?', renewalCommands],
    ['add paging to the orders endpoint', codingCommands],
  ].map(([prompt, commands], id) => ({ id, prompt, steps: commands.map((command) => `Bash: ${command}`) }));
  const clusters = clusterTasks(records, []);
  expect(getRecordIds(clusters)).toEqual([[0, 2, 4], [1], [3], [5]]);
  expect(getRecordIds(clusterTasks(records, clusters[0].signatures))).toEqual([[1], [3], [5]]);
});
