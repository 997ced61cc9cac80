// What the list shows of an exchange. It is all that is kept of one until it is chosen.

import { counted, grouped } from "../lists";
import type { Call, Exchange } from "./format";

/** `error` is for what failed, `warning` for what was lost or took another try, and `good` for help. */
export type Tone = "error" | "warning" | "good" | "accent" | "quiet";

export interface Badge {
  tone: Tone;
  text: string;
}

export interface Summary {
  /** The number of its line in the file, and that line's bytes. */
  line: number;
  start: number;
  end: number;
  time: string;
  title: string;
  /** The tools that were called. */
  called: string;
  badges: Badge[];
}

const LONGEST_TEXT = 120;

export const isTrouble = ({ tone }: { tone: Tone }) => tone === "error" || tone === "warning";

export function toneOf({ fate }: Call): Tone {
  if (fate === "valid") return "good";
  return fate === "invalid" || fate === "withheld" ? "error" : "warning";
}

export const outcomesOf = ({ calls, output }: Exchange): Call[] =>
  output ? [...calls, output] : calls;

function badgesOf(exchange: Exchange): Badge[] {
  const { status, error, providerError, errors, attempts } = exchange;
  const badges: Badge[] = [];
  const add = (tone: Tone, text: string) =>
    badges.push({ tone, text: text.slice(0, LONGEST_TEXT) });
  if (status !== undefined && status >= 400) add("error", `status ${status}`);
  if (error) add("error", error);
  if (providerError) add("error", providerError.code || providerError.type || "provider's error");
  const failure = attempts.find((attempt) => attempt.failure)?.failure;
  if (failure && failure.code !== error) add("error", failure.code);
  if (status === undefined) add("warning", "no answer");
  else if (exchange.hasHungUp) add("quiet", "hung up");
  if (errors.length > 0) add("warning", counted(errors.length, "error"));
  if (exchange.alwaysEmpty.length > 0) add("warning", "always empty");
  if (exchange.hasUnreadCall) add("warning", "unread call");
  const notable = outcomesOf(exchange).filter(
    (call) => call.fate !== "valid" || call.repairs.length > 0,
  );
  for (const calls of grouped(notable, (call) => call.fate)) {
    const [first] = calls;
    add(toneOf(first), `${calls.length} ${first.fate === "valid" ? "repaired" : first.fate}`);
  }
  if (exchange.refusedAsItCame.length > 0) add("good", "made to fit");
  return badges;
}

export function summaryOf(
  exchange: Exchange,
  where: Pick<Summary, "line" | "start" | "end">,
): Summary {
  const { time, model, method, path, calls } = exchange;
  return {
    ...where,
    time: time.slice(11, 19),
    title: (model || `${method} ${path}`).slice(0, LONGEST_TEXT),
    called: [...new Set(calls.map((call) => call.tool))].join(", ").slice(0, LONGEST_TEXT),
    badges: badgesOf(exchange),
  };
}
