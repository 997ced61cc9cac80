const response = await fetch(new URL("./core_bg.wasm", import.meta.url));
if (!response.ok) throw new Error(`toolwire cannot load ${response.url}: HTTP ${response.status}`);
const module = await WebAssembly.compile(await response.arrayBuffer());

/** In a page or a worker the module is compiled on import, so that all else is synchronous. */
export function compiledModule(): WebAssembly.Module {
  return module;
}
