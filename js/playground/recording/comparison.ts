// Puts the client's side of a request or an answer beside the provider's.

import type { Line } from "../layout";
import { linesOfBody } from "./bodies";
import { type Difference, differencesOf } from "./differences";
import type { Body, Exchange } from "./format";
import { answerNotes, type Note, requestNotes } from "./notes";
import { inReadingOrder } from "./order";
import { locator } from "./pointers";
import { isTrouble } from "./summary";

export type Direction = "request" | "answer";

export interface Side {
  title: string;
  /** Its path or its status, and its headers. */
  head: string;
  /** It has no indentation, so that a part which only moved a level deeper is no difference. */
  text: string;
  /** The depth of each line. */
  depths: number[];
}

export interface Comparison {
  facts: string[];
  direction: Direction;
  /** From 0. */
  attempt: number;
  attempts: number;
  client: Side;
  provider: Side;
  differences: Difference[];
  notes: Note[];
}

function side(title: string, body: Body, head: string[], lines: Line[] = linesOfBody(body)): Side {
  const isBinary = typeof body !== "string" && body.base64 !== "";
  return {
    title,
    head: [isBinary && "not UTF-8", ...head].filter(Boolean).join(" · "),
    text: lines.map((line) => line.text).join("\n"),
    depths: lines.map((line) => line.depth),
  };
}

const headOf = (first: string | number | undefined, headers: Exchange["request"]["headers"]) => [
  String(first ?? "no status"),
  ...headers.map(([name, value]) => `${name}: ${value}`),
];

function factsOf(exchange: Exchange): string[] {
  const { time, millis, target, inputTokens, outputTokens, requestId, upstream, release } =
    exchange;
  return [
    time,
    millis === undefined ? "" : `${millis} ms`,
    target && `target ${target}`,
    inputTokens + outputTokens > 0 ? `${inputTokens} + ${outputTokens} tokens` : "",
    requestId && `request id ${requestId}`,
    upstream,
    ["toolwire", release, ...exchange.options].join(" "),
  ].filter(Boolean);
}

/** Without a choice it shows the last attempt, and its answer if that has trouble. */
export function compare(
  exchange: Exchange,
  chosen?: Direction,
  chosenAttempt?: number,
): Comparison {
  const { request, attempts, response } = exchange;
  const ofAnswer = answerNotes(exchange);
  const hasFailed = (exchange.status ?? 0) >= 400 || ofAnswer.some(isTrouble);
  const direction = chosen ?? (hasFailed ? "answer" : "request");
  const attempt = chosenAttempt ?? attempts.length - 1;
  const sent = attempts[attempt];

  let [client, provider, notes] = [
    side("", "", []),
    side("The provider was not asked", "", []),
    ofAnswer,
  ];
  if (direction === "request") {
    const linesOf = (body: Body) =>
      exchange.upstreamApi ? inReadingOrder(linesOfBody(body)) : linesOfBody(body);
    const [lines, seen] = [linesOf(request.body), sent?.body ?? request.body];
    const head = headOf(`${exchange.method} ${request.path}`, request.headers);
    client = side("The client sent", request.body, head, lines);
    if (sent) provider = side("The provider saw", seen, [sent.path], linesOf(seen));
    notes = requestNotes(exchange, locator(lines));
  } else {
    const got = response.body ?? attempts.at(-1)?.answer ?? "";
    client = side("The client got", got, headOf(exchange.status, response.headers));
    if (sent)
      provider = side("The provider answered", sent.answer, headOf(sent.status, sent.headers));
  }
  const differences = differencesOf(client.text, provider.text);
  return {
    facts: factsOf(exchange),
    direction,
    attempt,
    attempts: attempts.length,
    client,
    provider,
    differences,
    notes,
  };
}
