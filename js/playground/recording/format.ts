// Reads one line of a recording, which docs/recording.md describes. The file may have been edited,
// so a field of the wrong type counts as missing.

/** The latest version that the page reads. */
export const VERSION = 1;

type Fields = Record<string, unknown>;

const fields = (value: unknown): Fields =>
  typeof value === "object" && value ? (value as Fields) : {};
const text = (value: unknown) => (typeof value === "string" ? value : "");
const number = (value: unknown) => (typeof value === "number" ? value : undefined);
const list = <T>(value: unknown, read: (item: unknown) => T) =>
  Array.isArray(value) ? value.map(read) : [];
const optional = <T>(value: unknown, read: (value: unknown) => T) =>
  value === null || value === undefined ? undefined : read(value);
const entries = <T>(value: unknown, read: (value: unknown) => T) =>
  Object.entries(fields(value)).map(([key, own]) => [key, read(own)] as const);

export type Body = string | { base64: string };

const body = (value: unknown): Body =>
  typeof value === "string" ? value : { base64: text(fields(value).base64) };

function change(value: unknown) {
  const { code, tool, path, detail, narrows } = fields(value);
  return {
    code: text(code),
    tool: text(tool),
    path: text(path),
    detail: text(detail),
    narrows: narrows === true,
  };
}

function call(value: unknown) {
  const { tool, fate, repairs, error } = fields(value);
  return {
    tool: text(tool),
    fate: text(fate),
    repairs: list(repairs, change),
    error: text(fields(error).code),
    paths: list(fields(error).paths, text),
  };
}

function failure(value: unknown) {
  const { status, type, code, tool, message } = fields(value);
  return {
    status: number(status),
    type: text(type),
    code: text(code),
    tool: text(tool),
    message: text(message),
  };
}

function attempt(value: unknown) {
  const own = fields(value);
  return {
    path: text(own.path),
    /** Missing if it was the client's own. */
    body: optional(own.body, body),
    status: number(own.status),
    headers: entries(own.headers, text),
    answer: body(own.answer),
    failure: optional(own.failure, failure),
  };
}

function exchange(line: Fields) {
  const [request, response] = [fields(line.request), fields(line.response)];
  const hasHungUp = line.error === "client-hung-up";
  return {
    release: text(line.release),
    time: text(line.time),
    method: text(line.method),
    path: text(line.path),
    status: number(line.status),
    millis: number(line.millis),
    error: hasHungUp ? "" : text(line.error),
    hasHungUp,
    requestId: text(line.request_id),
    api: text(line.api),
    upstreamApi: text(line.upstream_api),
    model: text(line.model),
    target: text(line.target),
    hiddenTools: number(line.hidden_tools) ?? 0,
    searches: number(line.searches) ?? 0,
    errors: list(line.errors, change),
    refusedAsItCame: list(line.refused_as_it_came, text),
    alwaysEmpty: list(line.always_empty, text),
    hasMaskedKey: line.has_masked_key === true,
    leftOut: list(line.left_out, text),
    history: entries(line.history, number),
    calls: list(line.calls, call),
    hasUnreadCall: line.unread_call === true,
    output: optional(line.output, call),
    providerError: optional(line.provider_error, failure),
    inputTokens: number(line.input_tokens) ?? 0,
    outputTokens: number(line.output_tokens) ?? 0,
    upstream: text(line.upstream),
    options: list(line.options, text),
    changes: list(line.changes, change),
    request: {
      path: text(request.path),
      headers: entries(request.headers, text),
      body: body(request.body),
    },
    attempts: list(line.attempts, attempt),
    /** Its body is missing if it was the last attempt's answer as it came. */
    response: { headers: entries(response.headers, text), body: optional(response.body, body) },
  };
}

export type Exchange = ReturnType<typeof exchange>;
export type Call = ReturnType<typeof call>;

/** Why a line has no exchange. `later` is of a later version, and `log` lacks the bodies. */
export type Skipped = "blank" | "cut" | "later" | "log" | "other";

export function readLine(json: string): Exchange | Skipped {
  if (!/\S/.test(json)) return "blank";
  let line: Fields;
  try {
    line = fields(JSON.parse(json));
  } catch {
    return json.startsWith("{") ? "cut" : "other";
  }
  if (line.recording === VERSION) return exchange(line);
  if ((number(line.recording) ?? 0) > VERSION) return "later";
  return "time" in line && ("millis" in line || "tool" in line) ? "log" : "other";
}
