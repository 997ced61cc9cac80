import type { Api } from "./settings.js";

/** What became of one call, or of a structured output. */
export interface Outcome {
  /** The client's name for the tool, if the request declared it. */
  tool: string | null;
  fate: "valid" | "invalid" | "withheld" | "unchanged" | "retried";
  repairs: { code: string; path: string }[];
  error: { code: string; paths: string[] } | null;
}

/** What was done to one request. It has the fields of the gateway's log, under the same names. */
export type Report = {
  api: Api | null;
  /** The API that the request was translated into, if it was. */
  upstream_api: Api | null;
  /** The one that the provider was asked. */
  model: string | null;
  target: string | null;
  /** How many functions were compiled. */
  tools: number;
  /** How many of them the model had to search for, and how often it did. */
  hidden_tools: number;
  searches: number;
  /** Why too many tools were not hidden. */
  no_search_since: string | null;
  /** Each tool that was left out, and whatever else could not be read or compiled. */
  errors: { code: string; tool: string | null; path: string | null }[];
  /** Why, by its target's facts, the provider would have refused the request as it came. */
  refused_as_it_came: string[];
  /** The objects that the client has closed to all keys, so that only `{}` fits. */
  always_empty: string[];
  /** The fields, tools and kinds of content that the provider has no counterpart for. */
  left_out: string[];
  /** How often each kind of change was made to the history. */
  history: Record<string, number>;
  /** Those of every attempt, in order. */
  calls: Outcome[];
  /** Whether `textCalls` would have read a call in the answer's text. */
  unread_call: boolean;
  output: Outcome | null;
  /** With the tool that it points at, but without its message. */
  provider_error: {
    status: number;
    type: string | null;
    code: string | null;
    tool: string | null;
  } | null;
  retries: number;
  /** Of all attempts together. */
  input_tokens: number;
  output_tokens: number;
};
