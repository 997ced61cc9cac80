import { alphabet, bytesByRank, text } from "./core_bg.js";

/**
 * In a page or a web worker the module comes inside the script. Fetching it would need a top-level
 * `await`, which Vite's workers refuse, and during which any worker loses its messages.
 */
export function compiledModule(): WebAssembly.Module {
  const digits = new Uint8Array(128);
  for (let at = 0; at < alphabet.length; at++) digits[alphabet.charCodeAt(at)] = at;
  const singles = alphabet.length - 2;
  const bytes = new Uint8Array(text.length);
  let length = 0;
  for (let at = 0; at < text.length; ) {
    let rank = digits[text.charCodeAt(at++)] ?? 0;
    if (rank >= singles) {
      rank = singles + (rank - singles) * alphabet.length + (digits[text.charCodeAt(at++)] ?? 0);
    }
    bytes[length++] = bytesByRank[rank] ?? 0;
  }
  return new WebAssembly.Module(bytes.subarray(0, length));
}
