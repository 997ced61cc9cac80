// The way back of one request to a model, through all its attempts.

import type * as core from "#core";
import { ToolwireError } from "./error.js";
import { inCore } from "./memory.js";

export type Bytes = Uint8Array<ArrayBuffer>;
type OnReport = (line: string, report: Record<string, unknown>) => void;

export function withoutBodyHeaders(headers: Headers): Headers {
  const copy = new Headers(headers);
  for (const name of inCore((core) => core.Gateway.body_headers())) copy.delete(name);
  return copy;
}

export function errorResponse(status: number, body: Bytes): Response {
  return new Response(body, { status, headers: { "content-type": "application/json" } });
}

export class Relay {
  private reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  /** The response of the attempt that the client gets. */
  private answered: Response | undefined;
  private failure: Response | undefined;
  private isOver = false;

  constructor(
    private readonly exchange: core.Exchange,
    private readonly post: (body: Bytes | undefined, isRetry: boolean) => Promise<Response>,
    private readonly onReport: OnReport,
    private readonly signal: AbortSignal | undefined,
  ) {}

  async respond(): Promise<Response> {
    const first = await this.post(this.nextRequest(), false).catch((error) => {
      this.end();
      throw error;
    });
    if (!first.ok || !first.body || !inCore(() => this.exchange.rewrites_answer())) {
      this.end();
      return first;
    }
    this.reader = first.body.getReader();
    const isStream =
      inCore(() => this.exchange.rewrites_stream()) ||
      first.headers.get("content-type")?.startsWith("text/event-stream");
    const pieces = this.attempts(first);
    const stream = new ReadableStream<Uint8Array>({
      pull: async (controller) => {
        const { done, value } = await pieces.next();
        if (done) controller.close();
        else controller.enqueue(value);
      },
      cancel: (reason) => {
        this.end();
        return this.reader?.cancel(reason);
      },
    });
    // A whole answer is collected first, so that a failure can still have a status of its own.
    const body = isStream ? stream : await new Response(stream).arrayBuffer();
    const { status, statusText, headers, url } = this.answered ?? first;
    const response =
      (isStream ? undefined : this.failure) ??
      new Response(body, { status, statusText, headers: withoutBodyHeaders(headers) });
    return Object.defineProperty(response, "url", { value: url });
  }

  private async *attempts(first: Response): AsyncGenerator<Uint8Array> {
    try {
      for (let response = first; ; ) {
        for (
          let read = await this.reader?.read();
          read && !read.done && !this.isOver;
          read = await this.reader?.read()
        ) {
          const { value } = read;
          const restored = inCore(() => this.exchange.push(value));
          if (restored.length > 0) yield restored;
        }
        if (this.isOver) return;
        const last = inCore(() => this.exchange.finish());
        const retry = this.nextRequest();
        this.answered = response;
        if (!retry) this.end();
        if (last.length > 0) yield last;
        if (!retry || this.isOver) return;
        response = await this.post(retry, true);
        this.reader = response.body?.getReader();
        if (!response.ok) {
          throw new ToolwireError({
            code: "provider-error",
            message: `a retry got the status ${response.status}`,
          });
        }
      }
    } catch (error) {
      yield this.recover(error);
    } finally {
      this.end();
      this.reader?.cancel().catch(() => {});
    }
  }

  /** The bytes that end an answer which has failed. An abort or a network's failure is the client's. */
  private recover(error: unknown): Uint8Array {
    if (this.isOver || this.signal?.aborted) throw error;
    const earlierAttempt = inCore(() => this.exchange.give_up());
    if (earlierAttempt) return earlierAttempt;
    if (!(error instanceof ToolwireError)) throw error;
    const status = error.code === "limit-exceeded" ? 413 : 502;
    const last = inCore(() => this.exchange.fail(status, error.message)) as Bytes;
    this.failure = errorResponse(status, last);
    return last;
  }

  private nextRequest(): Bytes | undefined {
    return inCore(() => this.exchange.take_request()) as Bytes | undefined;
  }

  private end(): void {
    if (this.isOver) return;
    this.isOver = true;
    const [line, report] = JSON.parse(inCore(() => this.exchange.report()));
    this.exchange.free();
    try {
      this.onReport(line, report);
    } catch (error) {
      console.error("toolwire: onReport failed", error);
    }
  }
}
