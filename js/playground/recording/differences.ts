// Compares two texts by lines, and then by words. The merge view's own comparison goes by
// characters, and gives up on a request with a few dozen changed tools.

import { diff } from "@codemirror/merge";

export interface Difference {
  fromA: number;
  toA: number;
  fromB: number;
  toB: number;
}

/** Past so many differences the comparison becomes rough, since its time grows with their square. */
const MOST_EXACT = { lines: 12_000, words: 600 };
/** The characters below the surrogates, which `diff` would keep in pairs. */
const CHARACTERS = 0xd800;

/** Each distinct piece becomes one character, which `diff` compares. It gives offsets into the texts. */
function between(a: string[], b: string[], scanLimit: number): Difference[] {
  const codes = new Map<string, number>();
  const coded = (pieces: string[]) =>
    pieces
      .map((piece) => {
        if (!codes.has(piece)) codes.set(piece, codes.size);
        return String.fromCharCode((codes.get(piece) ?? 0) % CHARACTERS);
      })
      .join("");
  const changes = diff(coded(a), coded(b), { scanLimit });
  const end = { fromA: a.length, toA: a.length, fromB: b.length, toB: b.length };

  const found: Difference[] = [];
  let [atA, atB, offsetA, offsetB] = [0, 0, 0, 0];
  const passTo = (toA: number, toB: number, differs: boolean) => {
    const [fromA, fromB] = [offsetA, offsetB];
    while (atA < toA) offsetA += a[atA++]?.length ?? 0;
    while (atB < toB) offsetB += b[atB++]?.length ?? 0;
    if (differs) found.push({ fromA, toA: offsetA, fromB, toB: offsetB });
  };
  for (const change of [...changes, end]) {
    // In a long text, two pieces may have got the same character.
    while (atA < change.fromA) passTo(atA + 1, atB + 1, a[atA] !== b[atB]);
    passTo(change.toA, change.toB, change !== end);
  }
  return found;
}

const linesIn = (text: string) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
const wordsIn = (text: string) => text.match(/\w+|[^\w]/gu) ?? [];

export function differencesOf(a: string, b: string): Difference[] {
  if (a === b) return [];
  return between(linesIn(a), linesIn(b), MOST_EXACT.lines).flatMap((block) => {
    const { fromA, toA, fromB, toB } = block;
    if (fromA === toA || fromB === toB) return block;
    return between(
      wordsIn(a.slice(fromA, toA)),
      wordsIn(b.slice(fromB, toB)),
      MOST_EXACT.words,
    ).map((one) => ({
      fromA: fromA + one.fromA,
      toA: fromA + one.toA,
      fromB: fromB + one.fromB,
      toB: fromB + one.toB,
    }));
  });
}
