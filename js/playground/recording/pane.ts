// Ties a recording's file, its worker, its list and its comparison together. None of it touches the
// page's state, so none of it can get into a link.

import { byId, element, prose } from "../dom";
import { counted } from "../lists";
import { startWorker } from "../workers";
import type { Comparison } from "./comparison";
import { Merge } from "./merge";
import type { Choice, Listing, Question, RecordingReply } from "./service";
import { isTrouble, type Summary } from "./summary";
import { caption, exchangeRows, noteRows, noticeOf } from "./views";

const [pane, list, detail] = [byId("recording"), byId("exchanges"), byId("exchange")];
const [picker, onlyTrouble, attempts] = [
  byId<HTMLInputElement>("file"),
  byId<HTMLInputElement>("only-trouble"),
  byId<HTMLSelectElement>("attempt"),
];
const merge = new Merge(byId("merge"));

interface Opened {
  file: File;
  /** Each file has its own, so that closing one ends the work on it and frees its memory. */
  worker: Worker;
  summaries: Summary[];
  chosen?: Summary;
  shown?: Comparison;
  isWorking: boolean;
  /** The latest choice that was made while the worker was busy. */
  next?: Choice;
}

let opened: Opened | undefined;

const hasTrouble = ({ badges }: Summary) => badges.some(isTrouble);
const say = (text: string) =>
  byId("notice").replaceChildren(...(text ? [element("span", "", ...prose(text))] : []));

function ask(recording: Opened, choice?: Choice): void {
  pane.ariaBusy = "true";
  recording.next = recording.isWorking ? choice : undefined;
  if (recording.isWorking) return;
  recording.isWorking = true;
  recording.worker.postMessage({ file: recording.file, choice } satisfies Question);
}

function choose(
  summary: Summary | undefined,
  view: Pick<Choice, "direction" | "attempt"> = {},
): void {
  if (!opened || !summary) return;
  opened.chosen = summary;
  for (const row of list.querySelectorAll<HTMLButtonElement>("button[value]")) {
    row.ariaCurrent = `${row.value === `${summary.line}`}`;
    // The arrow keys move within the list, so that Tab can leave it at once.
    row.tabIndex = row.ariaCurrent === "true" ? 0 : -1;
  }
  ask(opened, { start: summary.start, end: summary.end, ...view });
}

function showList(): void {
  const all = opened?.summaries ?? [];
  const shown = onlyTrouble.checked ? all.filter(hasTrouble) : all;
  list.replaceChildren(...exchangeRows(shown, () => opened?.chosen, choose));
  choose(shown.find((summary) => summary === opened?.chosen) ?? shown[0]);
}

function showListing(recording: Opened, listing: Listing): void {
  const { summaries } = listing;
  recording.summaries = summaries;
  say(noticeOf(listing));
  const troubled = summaries.filter(hasTrouble).length;
  byId("count").textContent =
    `${counted(summaries.length, "exchange")}, ${troubled.toLocaleString("en")} with trouble`;
  byId("filter").hidden = summaries.length === 0;
  showList();
}

function showComparison(recording: Opened, comparison: Comparison): void {
  const { direction, attempt, client, provider, differences, notes } = comparison;
  recording.shown = comparison;
  detail.hidden = false;
  byId("exchange-title").textContent = `Exchange ${recording.chosen?.line}`;
  byId("facts").replaceChildren(...comparison.facts.map((fact) => element("span", "", fact)));
  for (const id of ["request", "answer"]) byId(id).ariaPressed = `${id === direction}`;
  const option = (_: unknown, at: number) =>
    new Option(`Attempt ${at + 1} of ${comparison.attempts}`, `${at}`, false, at === attempt);
  attempts.replaceChildren(...Array.from({ length: comparison.attempts }, option));
  attempts.hidden = comparison.attempts < 2;
  byId("steps").hidden = differences.length === 0;
  byId("same").hidden = differences.length > 0;
  byId("captions").replaceChildren(caption(client), caption(provider));
  byId("notes").replaceChildren(...noteRows(notes, (line) => merge.goToLine(line)));
  merge.show(comparison);
}

function fail(message: string): void {
  say(message);
  detail.hidden = true;
  pane.ariaBusy = "false";
}

function receive(recording: Opened, reply: RecordingReply | "ready"): void {
  if (reply !== "ready" && reply.kind === "progress") {
    say(`Reading… ${reply.percent}%`);
    return;
  }
  recording.isWorking = false;
  pane.ariaBusy = "false";
  if (reply === "ready" || recording.next) ask(recording, recording.next);
  else if (reply.kind === "listing") showListing(recording, reply);
  else if (reply.kind === "comparison") showComparison(recording, reply.comparison);
  else fail(reply.message);
}

function close(): void {
  opened?.worker.terminate();
  opened = undefined;
  merge.clear();
  for (const id of ["exchanges", "notes", "captions", "facts", "count"]) byId(id).replaceChildren();
  for (const part of [pane, detail, byId("filter")]) part.hidden = true;
}

function open(file: File): void {
  close();
  const recording: Opened = { file, worker: startWorker(fail), summaries: [], isWorking: true };
  recording.worker.addEventListener(
    "message",
    ({ data }) => recording === opened && receive(recording, data),
  );
  opened = recording;
  [pane.hidden, pane.ariaBusy, onlyTrouble.checked] = [false, "true", false];
  byId("file-name").textContent = file.name;
  say("Reading…");
}

function onDrop(event: DragEvent): void {
  const file = event.dataTransfer?.files[0];
  // An editor takes the text of a file that is dropped on it, and the link would then hold that.
  const isForEditor = event.target instanceof Element && event.target.closest("#source, #call");
  if (!file || (isForEditor && !/\.(jsonl|ndjson)$/i.test(file.name))) return;
  event.preventDefault();
  event.stopPropagation();
  open(file);
}

function onListKey(event: KeyboardEvent): void {
  const row = (event.target as HTMLElement).closest("li");
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  event.preventDefault();
  const next = (
    event.key === "ArrowDown" ? row?.nextElementSibling : row?.previousElementSibling
  )?.querySelector("button");
  next?.focus();
  if (next?.value) next.click();
}

export function offerRecordings(): void {
  const onClick = (id: string, act: () => void) => byId(id).addEventListener("click", act);
  onClick("open", () => picker.click());
  onClick("close", () => {
    close();
    byId("open").focus();
  });
  for (const direction of ["request", "answer"] as const)
    onClick(direction, () =>
      choose(opened?.chosen, {
        direction,
        attempt: opened?.isWorking ? undefined : opened?.shown?.attempt,
      }),
    );
  for (const which of ["next", "previous"] as const)
    onClick(which, () => merge.goToDifference(which));
  attempts.addEventListener("change", () =>
    choose(opened?.chosen, {
      direction: opened?.shown?.direction,
      attempt: Number(attempts.value),
    }),
  );
  onlyTrouble.addEventListener("change", showList);
  list.addEventListener("keydown", onListKey);
  picker.addEventListener("change", () => {
    if (picker.files?.[0]) open(picker.files[0]);
    // Otherwise the same file could not be chosen again once it has grown.
    picker.value = "";
  });
  addEventListener(
    "dragover",
    (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault(),
  );
  addEventListener("drop", onDrop, { capture: true });
}
