import type * as core from "#core";
import { ToolwireError } from "./error.js";
import { mayBeRounded, parseOutgoing, stringifyWith } from "./json.js";
import { Kept } from "./memory.js";
import type { ForSdk } from "./settings.js";

/** A call as the model made it, not yet decoded. */
export interface Call {
  name: string;
  /** The model's text, or the value that an SDK made of it. */
  arguments?: unknown;
  id?: string | null;
  /** `false` for a call that the provider did not finish, which `decode` refuses. */
  isComplete?: boolean;
  /** Set if an SDK has parsed an integer in it past 2^53, which `decode` refuses too. */
  mayBeRounded?: boolean;
  /** Whether it calls one of OpenAI's custom tools, whose input is free text. */
  isCustom?: boolean;
  namespace?: string | null;
  /** This and the next are repeated by the call's result, where the API needs that. */
  caller?: string | null;
  toolsetName?: string | null;
}

/** The tokens that a provider counted for one response. */
export interface Usage {
  /** Cached ones included. */
  inputTokens: number;
  /** Reasoning included. */
  outputTokens: number;
  /** The provider's own object, with its further details. */
  raw: unknown;
}

/** A model's answer. */
export interface ModelResponse {
  /** Those that the client must answer. */
  calls: (Call & { arguments: string })[];
  /** Without reasoning. */
  text: string;
  /** The messages to append to the conversation, with their signatures and reasoning. */
  turn: ForSdk[];
  /** Other items that the client must answer, such as a `shell_call`, as they came. */
  clientItems: unknown[];
  stop: "finished" | "length" | "refused" | "paused" | "malformed" | "unknown";
  usage: Usage | null;
}

/** Progress of a response, for display. Calls are numbered from 0. */
export type Delta =
  | { kind: "text"; text: string }
  | { kind: "call"; index: number; name: string }
  | { kind: "arguments"; index: number; text: string };

/** How a call ended: what its handler returned, an MCP server's result, or an error. */
export type Answer = { call: Call } & ({ value: unknown } | { mcp: unknown } | { error: unknown });

const encoder = new TextEncoder();

/** An SDK's response or event, a list of events, or raw text or bytes. */
export function bytesOf(
  received: unknown,
  inspect: (part: unknown) => void = () => {},
): Uint8Array {
  if (received instanceof Uint8Array) return new Uint8Array(received);
  if (typeof received === "string") return encoder.encode(received);
  if (
    received instanceof Promise ||
    Symbol.asyncIterator in Object(received) ||
    received instanceof Response
  ) {
    const message = "await the response and its body first, or push each event to `tools.stream()`";
    throw new ToolwireError({ code: "invalid-response", message });
  }
  const events = Array.isArray(received) ? received : [received];
  return encoder.encode(events.map((event) => `${stringifyWith(event, inspect)}\n`).join(""));
}

/** Reads a response as it arrives. */
export class ResponseStream {
  readonly #pieces: Uint8Array[] = [];
  /** The numbers that an SDK has parsed, and may have rounded. */
  readonly #doubtful = new Set<string>();
  readonly #native: Kept<core.Stream>;

  /** @internal */
  constructor(start: () => core.Stream) {
    this.#native = new Kept(() => {
      const stream = start();
      for (const piece of this.#pieces) stream.push(piece);
      return stream;
    }, 0);
  }

  /** Takes an SDK's event, or raw text or bytes, and gives what that adds. */
  push(event: unknown): Delta[] {
    const bytes = bytesOf(event, (part) => mayBeRounded(part) && this.#doubtful.add(String(part)));
    try {
      return JSON.parse(this.#native.use((stream) => stream.push(bytes)));
    } finally {
      this.#pieces.push(bytes);
      this.#native.grow(bytes.length);
    }
  }

  /** Says that there is no more. A stream that just stopped throws. */
  finish(): ModelResponse {
    const response = parseOutgoing<ModelResponse>(this.#native.finish((stream) => stream.finish()));
    for (const call of this.#doubtful.size > 0 ? response.calls : []) {
      call.mayBeRounded = call.arguments
        .match(/-?\d{16,}/g)
        ?.some((digits) => this.#doubtful.has(digits));
    }
    return response;
  }
}

/** Refuses an SDK's own object for a call, whose arguments or id would be misread. */
export function checked(call: Call): Call {
  const foreign = ["input", "args", "function", "call_id"].find((key) => key in Object(call));
  if (foreign) {
    const message = `a call has no \`${foreign}\`; take it from \`tools.read\`, or give { name, arguments, id }`;
    throw new ToolwireError({ code: "invalid-options", message });
  }
  return call;
}

/** An answer as the core takes it. */
export function resultOf(answer: Answer): object {
  const {
    value = null,
    mcp,
    error,
  } = answer as { value?: unknown; mcp?: unknown; error?: unknown };
  if (error == null && mcp != null) return { mcp };
  if (error == null && ("value" in answer || !("error" in answer))) return { value };
  if (error instanceof ToolwireError)
    return { refusal: { code: error.code, feedback: error.feedback } };
  // Any other error may hold secrets.
  return { failure: typeof error === "string" ? error : "The tool failed unexpectedly." };
}
