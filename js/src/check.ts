import { stringify } from "./json.js";
import { inCore } from "./memory.js";
import {
  type Checked,
  choiceOf,
  coreOptions,
  type Options,
  type Target,
  targets,
} from "./settings.js";
import { readTools, type ToolsSource } from "./source.js";

/** One thing that is wrong with a tool. */
export interface Finding {
  /** `error` if the provider refuses the tool as it is written. */
  severity: "error" | "warning" | "note";
  rule: string;
  /** `null` when it is about all tools together. */
  tool: string | null;
  /** `null` when it hurts on any target. */
  target: string | null;
  /** A JSON Pointer that starts at the tool. */
  path: string;
  message: string;
  detail: string | null;
  help: string;
  /** What the provider answers, where that is known. */
  providerError: string | null;
  /** Where the tools came as text, the place to mark: from 1, and in code points. */
  line: number | null;
  column: number | null;
  length: number | null;
}

type Row = Omit<Finding, "providerError"> & { provider_error: string | null };

export interface CheckOptions extends Options {
  /** The MCP client that the tools pass through on their way, such as `codex`. */
  client?: string;
}

/**
 * Finds what each target, or `"all"`, would refuse or drop if it were sent the tools as they are written.
 * Without targets it takes the client's usual ones, or else `openai`, `anthropic` and `gemini`.
 */
export function check<const T extends Target | readonly Target[]>(
  source: ToolsSource,
  against?: Checked<T, "all">,
  { client, ...options }: CheckOptions = {},
): Finding[] {
  const all = () => targets().map(({ name }) => name);
  const choices = [(against ?? []) as Target | readonly Target[]]
    .flat()
    .flatMap<Target>((one) => (one === "all" ? all() : one))
    .map(choiceOf);
  const words = [
    readTools(source, options)[0],
    stringify(against === undefined ? null : choices),
    client === undefined ? undefined : String(client),
    stringify(coreOptions(options)),
  ] as const;
  const rows: Row[] = JSON.parse(inCore((core) => core.check(...words)));
  const place = typeof source === "string" ? {} : { line: null, column: null, length: null };
  return rows.map(({ provider_error, ...row }) => ({
    ...row,
    providerError: provider_error,
    ...place,
  }));
}
