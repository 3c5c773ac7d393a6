/** Returns the median of the property `key` of `trials`. */
export function computeMedian(trials, key) {
  const values = trials.map((trial) => trial[key]).sort((a, b) => a - b);
  const middleIndex = (values.length - 1) / 2;
  return (values[Math.floor(middleIndex)] + values[Math.ceil(middleIndex)]) / 2;
}
