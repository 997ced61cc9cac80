import module from "./core_bg.wasm";

/** Cloudflare's runtime compiles no bytes. It takes the file as a module of its own. */
export function compiledModule(): WebAssembly.Module {
  return module;
}
