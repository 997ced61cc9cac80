import { readFileSync } from "node:fs";

/** In Node the module is compiled at its first use. */
export function compiledModule(): WebAssembly.Module {
  return new WebAssembly.Module(readFileSync(new URL("./core_bg.wasm", import.meta.url)));
}
