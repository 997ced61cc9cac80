import type { UsualApis } from "#targets";
import { stringify } from "./json.js";
import { inCore } from "./memory.js";

/** The format of requests and responses. */
export type Api =
  | "openai-chat"
  | "openai-responses"
  | "anthropic"
  | "gemini"
  | "gemini-interactions"
  | "bedrock"
  | "ollama"
  | "mistral"
  | "cohere"
  | "mcp"
  | "copilot";

/** The name of a built-in target. */
export type TargetName = keyof UsualApis;

/** Offers the built-in names, and also takes one that is only known when the program runs. */
type AnyName = TargetName | (string & {});

/**
 * A built-in target's name, such as `openai-strict`; or the text of a target `file`; or the `model`
 * and perhaps the `provider` (its URL or name) to choose one by. Beside a `name` or a `file`, the
 * `model` adds its own facts.
 */
export type Target = AnyName | { name?: AnyName; file?: string; model?: string; provider?: string };

/** `T`, with the built-in names in place of a name that is written out and is none of them. */
type Known<T, More> = T extends string
  ? string extends T
    ? T
    : T extends TargetName | More
      ? T
      : TargetName
  : T extends readonly (infer One)[]
    ? readonly Known<One, More>[]
    : T extends { name: infer Name }
      ? Omit<T, "name"> & { name: Known<Name, never> }
      : T;

/** A parameter for targets, which refuses a misspelt name. It also takes the names in `More`. */
export type Checked<T, More = never> = [T] extends [Known<T, More>] ? T : Known<T, More>;

/** The API that a target usually speaks, as far as its type tells. */
export type UsualApi<T> = T extends TargetName
  ? UsualApis[T]
  : T extends { name: infer Name; file?: undefined }
    ? UsualApi<Name>
    : Api;

/** A part of a request. Its form depends on the API, and it must fit the types of any SDK. */
// biome-ignore lint/suspicious/noExplicitAny: see above.
export type ForSdk = any;

/** How to compile and decode. */
export interface Options {
  /** With `false`, whatever would need a repair is refused. */
  repair?: boolean;
  /** With `false`, values are only restored: for a server whose schema is wrong. */
  validate?: boolean;
  /** Makes `format` a constraint. */
  checkFormats?: boolean;
  /** Keeps null and absence apart even under `default: null`. */
  keepDefaultNull?: boolean;
  /** Overrides the target's choice between inlining and keeping references. */
  inlineRefs?: boolean;
  /** Leaves room in names for what a client puts before them. */
  clientPrefix?: string;
  /** Bounds on toolwire's own work, such as `{ "argument-bytes": 100_000 }`. */
  limits?: Record<string, number>;
}

export interface ApiOptions extends Options {
  /** In place of the target's usual one. */
  api?: Api;
}

/** One thing that reading or compiling did to a schema. `explain(code)` says what it means. */
export interface Change {
  code: string;
  tool: string | null;
  path: string;
  detail: string;
  /** Whether some value that the source admits can no longer be sent. */
  narrows: boolean;
}

/** Every built-in target. */
export function targets(): { name: TargetName; summary: string; api: Api }[] {
  return JSON.parse(inCore((core) => core.targets()));
}

/** What the code of a change or of a repair, or the name of a rule, stands for. */
export function explain(code: string): string | undefined {
  return inCore((core) => core.explain(String(code)));
}

export function choiceOf(target: Target): object {
  return typeof target === "string" ? { name: target } : (target ?? {});
}

/** The options under the core's names. It refuses one that it does not know. */
export function coreOptions(options: Options): object {
  const snakeCase = (key: string) => key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);
  return Object.fromEntries(Object.entries(options).map(([key, value]) => [snakeCase(key), value]));
}

export function settingsOf(target: Target, { api, ...options }: ApiOptions): string {
  return stringify({ target: choiceOf(target), api, options: coreOptions(options) });
}
