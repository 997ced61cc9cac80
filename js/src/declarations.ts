// The value of a request's `tools` field in each API. These types are narrow enough for each maker's SDK.

import type { Api, ForSdk } from "./settings.js";

type ObjectSchema = { type: "object"; [keyword: string]: unknown };
type Named = { name: string; description?: string };
type ChatTool = {
  type: "function";
  function: Named & { parameters: ObjectSchema; strict?: boolean };
};

interface ByApi {
  "openai-chat": ChatTool[];
  "openai-responses": (Named & { type: "function"; parameters: ObjectSchema; strict: boolean })[];
  anthropic: (Named & { input_schema: ObjectSchema; strict?: boolean })[];
  gemini: {
    /** The classic `parameters` are an enum's members in Google's SDK. */
    functionDeclarations: (Named & { parametersJsonSchema?: ObjectSchema; parameters?: ForSdk })[];
  }[];
  "gemini-interactions": (Named & { type: "function"; parameters?: ObjectSchema })[];
  /** The schema is a recursive document type in Amazon's SDK. */
  bedrock: { toolSpec: Named & { inputSchema: { json: ForSdk }; strict?: boolean } }[];
  ollama: ChatTool[];
  mistral: ChatTool[];
  cohere: ChatTool[];
  mcp: { tools: (Named & { inputSchema: ObjectSchema; outputSchema?: ObjectSchema })[] };
  copilot: (Named & { parameters?: ObjectSchema })[];
}

/**
 * The declarations of functions in an API, or anything if the API is not known. A provider's own tools
 * pass through in their own form.
 */
export type Declarations<A extends Api = Api> = Api extends A ? ForSdk : ByApi[A];
