// Says in words what happened to a request and to its answer.

import { explain } from "toolwire";
import { labelOf } from "../explained";
import { counted, grouped } from "../lists";
import type { Call, Exchange } from "./format";
import type { Locate } from "./pointers";
import { outcomesOf, type Tone, toneOf } from "./summary";

export interface Note {
  tone: Tone;
  title: string;
  explanation: string;
  /** `line` is on the client's side. */
  places: { label: string; line?: number }[];
}

const FATES = new Map([
  ["valid", "It reached the client restored and valid."],
  ["invalid", "It reached the client restored, for the client's own validation to refuse."],
  [
    "withheld",
    "It reached the client in a form that cannot run, since it was cut off or could not be restored.",
  ],
  ["unchanged", "It reached the client as it came, and was not validated."],
  ["retried", "It did not reach the client, since the model was asked again."],
]);

function note(tone: Tone, title: string, explanation: string, labels: string[] = []): Note {
  return { tone, title, explanation, places: labels.filter(Boolean).map((label) => ({ label })) };
}

function byCode(changes: Exchange["changes"], locate: Locate): Note[] {
  return grouped(changes, (change) => change.code).map((group) => ({
    tone: group.some((change) => change.narrows) ? "warning" : "accent",
    title: group[0].code,
    explanation: explain(group[0].code) ?? "",
    places: group.map((change) => ({
      label: labelOf(change, true) || "the whole",
      line: locate(change),
    })),
  }));
}

export function requestNotes(exchange: Exchange, locate: Locate): Note[] {
  const { api, upstreamApi, errors, alwaysEmpty, leftOut, hiddenTools, changes } = exchange;
  const notes: Note[] = byCode(errors, locate).map((one) => ({
    ...one,
    tone: "error",
    explanation: one.explanation || "This could not be read or compiled.",
  }));
  if (alwaysEmpty.length > 0)
    notes.push(
      note(
        "warning",
        "always empty",
        "The client closed these objects to all keys, so only `{}` fits.",
        alwaysEmpty,
      ),
    );
  if (exchange.refusedAsItCame.length > 0)
    notes.push(
      note(
        "good",
        "made to fit",
        "As it came, the request would have been refused for",
        exchange.refusedAsItCame,
      ),
    );
  if (upstreamApi)
    notes.push(
      note(
        "accent",
        "translated",
        `From \`${api}\` into \`${upstreamApi}\`. Both sides are shown in one order: settings, system prompt, history and tools.`,
      ),
    );
  if (leftOut.length > 0) {
    const places = leftOut.map((label) => ({ label, line: locate({ path: `/${label}` }) }));
    notes.push({ ...note("warning", "left out", "The provider has no counterpart for"), places });
  }
  if (exchange.hasMaskedKey)
    notes.push(note("quiet", "hidden key", "Stars stand where a body repeated the request's key."));
  if (hiddenTools > 0)
    notes.push(
      note("accent", "hidden", `The model had to search for ${counted(hiddenTools, "tool")}.`),
    );
  const unlisted = exchange.history
    .filter(([code]) => !changes.some((change) => change.code === code))
    .map(([code, count]) =>
      note("accent", code, explain(code) ?? "", [counted(count ?? 1, "time")]),
    );
  return [...notes, ...byCode(changes, locate), ...unlisted];
}

function callNotes(call: Call, name: string): Note[] {
  const why = call.error ? ` The fault is \`${call.error}\`.` : "";
  const repairs = call.repairs.map(({ code, path }) =>
    note("accent", code, explain(code) ?? "", [path]),
  );
  return [
    note(toneOf(call), `${name}: ${call.fate}`, (FATES.get(call.fate) ?? "") + why, call.paths),
    ...repairs,
  ];
}

export function answerNotes(exchange: Exchange): Note[] {
  const { error, providerError, attempts, output, searches } = exchange;
  const notes: Note[] = [];
  if (error)
    notes.push(
      note("error", error, explain(error) ?? "The gateway logged this error for the exchange."),
    );
  if (providerError) {
    const { status, type, code, tool } = providerError;
    const about = tool ? ` It points at the tool \`${tool}\`.` : "";
    notes.push(
      note("error", "provider's error", `The provider answered with an error.${about}`, [
        `${status ?? ""}`,
        type,
        code,
      ]),
    );
  }
  for (const [at, { failure }] of attempts.entries())
    if (failure) notes.push(note("error", failure.code, failure.message, [`attempt ${at + 1}`]));
  if (exchange.hasHungUp)
    notes.push(note("quiet", "hung up", "The client left before the provider's answer had ended."));
  if (exchange.upstreamApi)
    notes.push(
      note(
        "accent",
        "translated",
        `From \`${exchange.upstreamApi}\` into \`${exchange.api}\`, so the two forms differ throughout.`,
      ),
    );
  if (exchange.hasUnreadCall)
    notes.push(
      note(
        "warning",
        "unread call",
        "The answer's text has a call, which `--text-calls` would read.",
      ),
    );
  if (searches > 0)
    notes.push(
      note(
        "accent",
        "searched",
        `The model searched for tools in ${counted(searches, "attempt")}.`,
      ),
    );
  const nameOf = (call: Call) => (call === output ? "the output" : call.tool || "an unknown tool");
  return [...notes, ...outcomesOf(exchange).flatMap((call) => callNotes(call, nameOf(call)))];
}
