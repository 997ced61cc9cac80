// The gateway as a `fetch`. It only moves bytes: the core rewrites them.

import { stringify } from "./json.js";
import { Kept } from "./memory.js";
import { headersAsJson, Relay, type Step } from "./relay.js";
import type { Report } from "./report.js";
import {
  type Api,
  type Checked,
  choiceOf,
  coreOptions,
  type Options,
  type Target,
} from "./settings.js";

type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

export interface FetchOptions extends Options {
  /** Your own, which sends the requests. */
  fetch?: typeof fetch;
  /** Who is behind a URL that does not tell, such as `groq`. */
  provider?: string;
  /** The API that the provider speaks. A request in another is translated. */
  upstreamApi?: Api;
  /** The model to ask in every request. Answers keep the client's name for it. */
  upstreamModel?: string;
  /** Lowers each request's limit on the output to this. */
  maxOutputTokens?: number;
  /** With `false`, no request asks the model to think. */
  thinking?: boolean;
  /** Asks the model again with feedback, up to so many times, after a wrong call. */
  retries?: number;
  /** Turns calls that the model wrote as text into ordinary calls. */
  textCalls?: boolean;
  /** Offers tools in the system text, for a model or server with no tool API. */
  promptTools?: boolean;
  /** The tools whose calls stream as an output does, for a framework whose output is a call. */
  streamedTools?: string[];
  /** Past so many tools, hides some behind a search. Unless set, that is the provider's known limit. */
  maxTools?: number;
  /** The tools that are never hidden. */
  keptTools?: string[];
  /** The most that is held back of one answer: 64 MiB unless set. */
  maxHeldBytes?: number;
  /** Is told what was done to each request, as a line and as data. Neither has a prompt or a value. */
  onReport?: (line: string, report: Report) => void;
}

/** What a gateway's cache of compiled tools holds at most. */
const CACHE_SIZE = 2 << 20;

/**
 * A `fetch` that compiles the tools of each request to a model, and restores, repairs and validates
 * its calls. Without a target, each request's host, API and model choose one.
 */
export function createFetch<const T extends Target>(
  target?: Checked<T>,
  settings: FetchOptions = {},
): Fetch {
  const {
    // Taken now, so that the result may replace the global one.
    fetch: send = fetch,
    onReport,
    provider,
    upstreamApi,
    upstreamModel,
    maxOutputTokens,
    thinking,
    retries,
    textCalls,
    promptTools,
    streamedTools,
    maxTools,
    keptTools,
    maxHeldBytes,
    ...options
  } = settings;
  const written = stringify({
    target: target === undefined ? null : choiceOf(target as Target),
    ...{ provider, upstreamApi, upstreamModel, maxOutputTokens, thinking },
    ...{ retries, textCalls, promptTools, streamedTools, maxTools, keptTools, maxHeldBytes },
    options: coreOptions(options),
  });
  const gateway = new Kept((core) => new core.Gateway(written), CACHE_SIZE);
  gateway.use(() => {});

  return async (input, init) => {
    const given = typeof input === "object" && "url" in input ? input : undefined;
    const url = absolute(given?.url ?? String(input));
    const path = url ? url.pathname + url.search : "";
    const method = (init?.method ?? given?.method ?? "GET").toUpperCase();
    const isForm = init?.body instanceof FormData || init?.body instanceof URLSearchParams;
    if (!url || method !== "POST" || isForm || !gateway.use((native) => native.rewrites(path)))
      return send(input, init);

    const headers = new Headers(init?.headers ?? given?.headers);
    if (init?.body instanceof Blob && init.body.type && !headers.has("content-type"))
      headers.set("content-type", init.body.type);
    const content = init?.body == null ? given?.clone() : new Response(init.body);
    const body = new Uint8Array((await content?.arrayBuffer()) ?? []);
    const driver = gateway.use((native) =>
      native.drive(url.origin, path, headersAsJson(headers), body),
    );
    const unchanged = isReadOnce(init?.body) ? { ...init, body } : init;
    const moved = (to: string) =>
      given ? new Request(url.origin + to, given.clone()) : url.origin + to;
    const post = (step: Step) =>
      step.body
        ? send(step.path === path ? input : moved(step.path), {
            ...init,
            headers: new Headers(step.headers),
            // As text, which is what SDKs send, and what the `fetch` functions written for them expect.
            body: new TextDecoder().decode(step.body),
          })
        : send(input, unchanged);
    return new Relay(driver, post, onReport, init?.signal ?? given?.signal).respond();
  };
}

/** `undefined` for an address that only the user's own `fetch` can make sense of. */
function absolute(address: string): URL | undefined {
  try {
    return new URL(address, globalThis.location?.href);
  } catch {
    return undefined;
  }
}

function isReadOnce(body: unknown): boolean {
  return body instanceof ReadableStream || Symbol.asyncIterator in Object(body);
}
