// Write a tool once, and every model can call it.
//
// Start from `createFetch` inside an SDK, `compile` for a tool loop of your own, `compileOutput` for
// structured output, and `check` to lint a server.

export { type CheckOptions, check, type Finding } from "./check.js";
export type { Declarations } from "./declarations.js";
export { type Problem, ToolwireError } from "./error.js";
export { createFetch, type FetchOptions } from "./fetch.js";
export { type HistoryOptions, type Mended, mendHistory } from "./history.js";
export { stringify } from "./json.js";
export type { PartialValue, SoFar } from "./partial.js";
export type { Outcome, Report } from "./report.js";
export type { Answer, Call, Delta, ModelResponse, ResponseStream, Usage } from "./response.js";
export { type Compiled, compileOutput, compileSchema, type Output } from "./schema.js";
export {
  type Api,
  type ApiOptions,
  type Change,
  explain,
  type Options,
  type Target,
  type TargetName,
  targets,
} from "./settings.js";
export type { SchemaSource, StandardSchema, ToolsSource } from "./source.js";
export { compile, type Decoded, type DecodedOf, type Tools, type ToolsOptions } from "./tools.js";
