/** The items that have one key, in the order in which each key first came. */
export function grouped<T>(items: T[], keyOf: (item: T) => string): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return [...groups.values()];
}

export const distinct = <T>(items: (T | null)[]): T[] =>
  [...new Set(items)].filter((item) => item !== null);

/** How many items at the start pass a test that no later item passes. */
export function countWhile<T>(items: T[], passes: (item: T, at: number) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle] as T, middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

export const counted = (count: number, noun: string): string =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
