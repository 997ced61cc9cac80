// Writes the module as a script, for src/module.web.ts.
//
// A frequent byte becomes one character, and any other a pair. Base64 would be simpler, but it hides
// repetitions from gzip, which makes the download more than a quarter larger.

const printable = Array.from({ length: 95 }, (_, at) => String.fromCharCode(32 + at));
/** No minifier has a reason to escape one of these. */
const ALPHABET = printable.filter((character) => !"\"'`\\$<".includes(character)).join("");
const SINGLES = ALPHABET.length - 2;

function codeOf(rank) {
  if (rank < SINGLES) return ALPHABET[rank];
  const rest = rank - SINGLES;
  return ALPHABET[SINGLES + Math.floor(rest / ALPHABET.length)] + ALPHABET[rest % ALPHABET.length];
}

export function asScript(bytes) {
  const counts = new Array(256).fill(0);
  for (const byte of bytes) counts[byte]++;
  const bytesByRank = [...counts.keys()].sort((one, other) => counts[other] - counts[one]);
  const codes = counts.map((_, byte) => codeOf(bytesByRank.indexOf(byte)));
  const text = Array.from(bytes, (byte) => codes[byte]).join("");
  return Object.entries({ alphabet: ALPHABET, bytesByRank, text })
    .map(([name, value]) => `export const ${name} = ${JSON.stringify(value)};\n`)
    .join("");
}
