// Write a tool once, and every model can call it.
//
// Start from `createFetch` inside an SDK, `compile` for a tool loop of your own, `compileOutput` for
// structured output, and `check` to lint a server.

export { check, type Finding } from "./check.js";
export { ToolwireError } from "./error.js";
export { createFetch, type FetchOptions } from "./fetch.js";
export { stringify } from "./json.js";
export type { PartialValue, SoFar } from "./partial.js";
export type { Answer, Call, Delta, ModelResponse, ResponseStream } from "./response.js";
export { type Compiled, compileOutput, compileSchema, type Output } from "./schema.js";
export {
  type Api,
  type ApiOptions,
  type Change,
  explain,
  type Options,
  type Target,
  targets,
} from "./settings.js";
export type { SchemaSource, StandardSchema, ToolsSource } from "./source.js";
export { compile, type Decoded, type DecodedOf, type Tools, type ToolsOptions } from "./tools.js";
