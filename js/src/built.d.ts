// What scripts/build.mjs puts beside the compiled sources.

declare module "*/core_bg.wasm" {
  const module: WebAssembly.Module;
  export default module;
}

declare module "*/core_bg.js" {
  /** The module as printable ASCII. scripts/embed.mjs describes the code. */
  export const text: string;
  /** The characters that the text is made of, of which the last two each begin a pair. */
  export const alphabet: string;
  /** Every value of a byte, with the most frequent first. */
  export const bytesByRank: number[];
}
