/** Returns `promise`, whose rejection is reported only where it is awaited. An earlier error may end the loop first. */
export function startInBackground<Value>(promise: Promise<Value>): Promise<Value> {
  promise.catch(() => {});
  return promise;
}
