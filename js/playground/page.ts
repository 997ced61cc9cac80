// Ties the editors, the worker and the link together.

import type { Compilation } from "./analysis";
import { byId } from "./dom";
import { Editor } from "./editor";
import { EXAMPLES } from "./examples";
import { indented, isJson } from "./layout";
import { offerRecordings } from "./recording/pane";
import { fromFragment, type State, toFragment } from "./state";
import { changeRows, marksOf, outcomeRows, problemRows, targetRows } from "./views";
import type { Reply } from "./worker";
import { startWorker } from "./workers";

/** Milliseconds without a change before the work starts. */
const PAUSE = 120;
const NO_EXAMPLE = "Your own";

const [examples, targets, tools] = [
  byId<HTMLSelectElement>("example"),
  byId<HTMLSelectElement>("target"),
  byId<HTMLSelectElement>("tool"),
];
const [status, share, copy, main] = [
  byId("status"),
  byId("share"),
  byId<HTMLButtonElement>("copy"),
  document.querySelector("main") as HTMLElement,
];
const source = new Editor(byId("source"), "Your tools", true, changed);
const compiled = new Editor(byId("compiled"), "The compiled tools", true);
const call = new Editor(
  byId("call"),
  "The model's arguments, or a call written as text",
  false,
  () => choose({ writtenFor: choice.target }),
);
const worker = startWorker((why) => {
  status.textContent = why;
  main.classList.add("failed");
});

let choice: Omit<State, "source" | "call"> = { target: "" };
let timer: number | undefined;
/** What the worker is working on. It gets one state at a time, so that no backlog builds up. */
let asked: State | "loading" | undefined = "loading";
let isStale = false;
let notice = "";
/** What the user wrote, while an example stands in its place. */
let own: State | undefined;

const current = (): State => ({ source: source.text, call: call.text, ...choice });

function exampleOf({ source, call }: State): string | undefined {
  const isSame = ([, one]: [string, State]) => one.source === source && one.call === call;
  return Object.entries(EXAMPLES).find(isSame)?.[0];
}

function changed(): void {
  isStale = true;
  copy.disabled = true;
  main.ariaBusy = "true";
  clearTimeout(timer);
  timer = setTimeout(ask, PAUSE);
}

function ask(): void {
  if (asked || !isStale) return;
  isStale = false;
  asked = current();
  worker.postMessage(asked);
}

async function keepInLink(): Promise<void> {
  history.replaceState(null, "", await toFragment(current()));
}

function load({ source: text, call: sent, ...chosen }: State): void {
  const before = current();
  // A call that was only tried on an example's tools must not displace the user's tools.
  const isTrial = Object.values(EXAMPLES).some((one) => one.source === before.source);
  if ((before.source || before.call) && !exampleOf(before) && !(own && isTrial)) own = before;
  [source.text, call.text] = [text, sent];
  choice = { ...chosen, writtenFor: chosen.writtenFor ?? chosen.target };
  changed();
}

function choose(change: Partial<typeof choice>): void {
  choice = { ...choice, ...change };
  changed();
}

function offer(select: HTMLSelectElement, names: string[], chosen: string | undefined): void {
  select.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
}

function showCompilation(compilation: Compilation, state: State): void {
  const refusing = compilation.targets.filter((one) => one.refused).length;
  const verdict = `${refusing} of ${compilation.targets.length} targets, as they are written`;
  byId("verdict").textContent = compilation.tools.length > 0 ? verdict : "";
  byId("targets").replaceChildren(
    ...targetRows(compilation, state.target, (target) => choose({ target })),
  );
  byId("findings").replaceChildren(
    ...problemRows(compilation.problems, (place) => source.goTo(place)),
  );
  byId("changes").replaceChildren(...changeRows(compilation));
  offer(
    targets,
    compilation.targets.map(({ name }) => name),
    state.target,
  );
  offer(tools, compilation.tools, state.tool);
  compiled.text = compilation.json;
  byId("indent").hidden = !(source.hasLongLines && isJson(state.source.trim()));
  source.mark(marksOf(compilation.problems));
}

/** A compilation that came for a text which has changed since. */
let waiting: Compilation | undefined;

worker.addEventListener("message", async ({ data: reply }: MessageEvent<Reply>) => {
  const state = asked;
  asked = undefined;
  if (reply !== "ready") waiting = reply.compilation ?? waiting;
  // The marks of an earlier text would stand in the wrong places.
  if (reply === "ready" || typeof state !== "object" || isStale) return ask();
  if (waiting) showCompilation(waiting, state);
  waiting = undefined;
  const useCall = (text: string) => {
    call.text = text;
  };
  byId("outcome").replaceChildren(...outcomeRows(reply.outcomes, state.target, useCall));
  examples.value = exampleOf(state) ?? NO_EXAMPLE;
  main.classList.toggle("failed", Boolean(reply.failure));
  [copy.textContent, copy.disabled] = ["Copy", Boolean(reply.failure) || !compiled.text];
  [status.textContent, share.textContent, notice] = [reply.failure ?? notice, "Copy link", ""];
  await keepInLink();
  main.ariaBusy = String(isStale || Boolean(asked));
});

async function followLink(): Promise<void> {
  const first = Object.values(EXAMPLES)[0] as State;
  try {
    load(location.hash ? await fromFragment(location.hash) : first);
  } catch {
    notice = "This link is damaged or was cut short, so here is an example instead.";
    load(first);
  }
}

offer(examples, [...Object.keys(EXAMPLES), NO_EXAMPLE], undefined);
examples.addEventListener("change", () => {
  // So that Back leads to what was there before.
  history.pushState(null, "", location.href);
  load(EXAMPLES[examples.value] ?? own ?? { source: "", call: "", target: choice.target });
});
targets.addEventListener("change", () => choose({ target: targets.value }));
tools.addEventListener("change", () => choose({ tool: tools.value }));
share.addEventListener("click", async () => {
  try {
    await keepInLink();
    await navigator.clipboard.writeText(location.href);
    share.textContent = "Copied";
  } catch {
    status.textContent = "Copy the link from the address bar. It holds all that is on this page.";
  }
});
byId("indent").addEventListener("click", () => {
  const text = source.text.trim();
  if (isJson(text)) source.text = indented(text);
});
copy.addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(compiled.text);
    copy.textContent = "Copied";
  } catch {
    status.textContent =
      "The browser did not allow that. Select all of the compiled form, and copy it.";
  }
});
addEventListener("hashchange", followLink);
offerRecordings();
followLink();
