/** Like `Promise.all`, but rejects only after every promise has settled, so that no work outlives the caller. */
export async function awaitAll<const Promises extends readonly unknown[]>(promises: Promises) {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}
