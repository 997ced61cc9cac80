// One request to a model. It does what the core's driver says, until the client has had the answer.

import type * as core from "#core";
import { inCore } from "./memory.js";
import type { Report } from "./report.js";

export type Bytes = Uint8Array<ArrayBuffer>;
type OnReport = (line: string, report: Report) => void;

export interface Step {
  kind: "send" | "read" | "pass" | "respond" | "begin" | "emit" | "done";
  status: number;
  path: string;
  headers: [string, string][];
  body: Bytes | undefined;
}

export function headersAsJson(headers: Headers): string {
  const pairs: [string, string][] = [];
  headers.forEach((value, name) => {
    pairs.push([name, value]);
  });
  return JSON.stringify(pairs);
}

export class Relay {
  private response: Response | undefined;
  private reader: ReadableStreamDefaultReader<Uint8Array> | undefined;
  private isOver = false;
  private client: ReadableStreamDefaultController<Uint8Array> | undefined;
  /** A stream that nobody reads would otherwise never hear of an abort, and never be reported. */
  private readonly onAbort = () => {
    this.client?.error(this.signal?.reason);
    this.close(this.signal?.reason);
  };

  constructor(
    private readonly driver: core.Driver,
    private readonly post: (step: Step) => Promise<Response>,
    private readonly onReport: OnReport | undefined,
    private readonly signal: AbortSignal | undefined,
  ) {}

  async respond(): Promise<Response> {
    const { kind, status, headers, body } = await this.stepForClient();
    if (kind === "pass" && this.response) {
      this.report();
      return this.response;
    }
    const statusText = this.response?.status === status ? this.response.statusText : "";
    const response = new Response(body ?? this.stream(), { status, statusText, headers });
    return Object.defineProperty(response, "url", { value: this.response?.url ?? "" });
  }

  private stream(): ReadableStream<Uint8Array> {
    return new ReadableStream<Uint8Array>({
      start: (controller) => {
        this.client = controller;
        if (this.signal?.aborted) this.onAbort();
        else this.signal?.addEventListener("abort", this.onAbort);
      },
      pull: async (controller) => {
        const { body } = await this.stepForClient();
        this.signal?.throwIfAborted();
        if (body) controller.enqueue(body);
        else controller.close();
      },
      cancel: (reason) => this.close(reason),
    });
  }

  private async stepForClient(): Promise<Step> {
    try {
      for (;;) {
        const step = this.step();
        if (step.kind === "respond" || step.kind === "done") this.close();
        if (step.kind !== "send" && step.kind !== "read") return step;
        await this.take(step).catch((error) => {
          // An abort or a failure of the network is the client's own, unless it was a retry's.
          if (this.isOver || this.signal?.aborted || !inCore(() => this.driver.fall_back()))
            throw error;
        });
      }
    } catch (error) {
      this.close();
      throw error;
    }
  }

  private step(): Step {
    if (this.isOver) return { kind: "done", status: 0, path: "", headers: [], body: undefined };
    const [kind, status, path, headers] = JSON.parse(inCore(() => this.driver.step()));
    const body = inCore(() => this.driver.take_body()) as Bytes | undefined;
    return { kind, status, path, headers, body };
  }

  private async take(step: Step): Promise<void> {
    if (step.kind === "send") {
      const response = await this.post(step);
      [this.response, this.reader] = [response, undefined];
      if (this.isOver) this.close();
      else inCore(() => this.driver.answered(response.status, headersAsJson(response.headers)));
      return;
    }
    this.reader ??= this.response?.body?.getReader();
    const piece = (await this.reader?.read())?.value;
    if (!this.isOver) inCore(() => (piece ? this.driver.received(piece) : this.driver.ended()));
  }

  private close(reason?: unknown): void {
    this.report();
    (this.reader ?? this.response?.body)?.cancel(reason).catch(() => {});
  }

  private report(): void {
    if (this.isOver) return;
    this.isOver = true;
    this.signal?.removeEventListener("abort", this.onAbort);
    const [line, report, hasErrors] = JSON.parse(inCore(() => this.driver.report()));
    this.driver.free();
    try {
      if (this.onReport) this.onReport(line, report);
      else if (hasErrors) console.warn(`toolwire: ${line}`);
    } catch (error) {
      console.error("toolwire: onReport failed", error);
    }
  }
}
