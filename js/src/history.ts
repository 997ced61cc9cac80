import { ToolwireError } from "./error.js";
import { parseOutgoing, stringify, stringifyWith } from "./json.js";
import { inCore } from "./memory.js";
import {
  type Api,
  type Change,
  type Checked,
  choiceOf,
  type ForSdk,
  type Target,
} from "./settings.js";
import type { Decoded, Tools } from "./tools.js";

export interface HistoryOptions {
  /** The format that the messages are to have. */
  api: Api;
  /** The format that they have, if that is another. */
  fromApi?: Api;
  /** Only some of Gemini's models demand signatures. */
  model?: string;
  /**
   * Also writes each call to one of these tools as their model would have sent it. The calls must then
   * have the tools' own names, and decoded arguments.
   */
  tools?: Tools<Decoded<string, unknown>>;
}

/** A history that its target takes. */
export interface Mended {
  messages: ForSdk[];
  changes: Change[];
  /** The system messages that began a converted history, where the new API has a field for them. */
  system: string | null;
  /** The kinds of content that the new API has no counterpart for. */
  leftOut: string[];
}

/**
 * Mends a conversation for an agent that changes its model on the way, and converts it from another API.
 * Ids and names become legal, every call gets a result, and a missing signature its placeholder.
 */
export function mendHistory<const T extends Target>(
  messages: readonly unknown[],
  target: Checked<T>,
  options: HistoryOptions,
): Mended {
  if (!Array.isArray(messages)) {
    throw new ToolwireError({ code: "invalid-options", message: "give a list of messages" });
  }
  const { tools, ...others } = { ...options };
  const text = stringifyWith(messages, () => {});
  const settings = stringify({ ...others, target: choiceOf(target as Target) });
  return parseOutgoing(
    inCore((core) =>
      tools
        ? tools.native.use((native) => core.mend_history_with(native, text, settings))
        : core.mend_history(text, settings),
    ),
  );
}
