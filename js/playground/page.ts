// Ties the editors, the worker and the link together.

import type { Compilation } from "./analysis";
import { Editor, type Mark } from "./editor";
import { EXAMPLES } from "./examples";
import { fromFragment, type State, toFragment } from "./state";
import { changeRows, outcomeRows, problemRows, targetRows, verdictOf } from "./views";
import type { Reply } from "./worker";

/** Milliseconds without a change before the work starts. */
const PAUSE = 120;
const NO_EXAMPLE = "Your own";

const byId = <T extends HTMLElement>(id: string) => document.getElementById(id) as T;
const [examples, targets, tools] = [
  byId<HTMLSelectElement>("example"),
  byId<HTMLSelectElement>("target"),
  byId<HTMLSelectElement>("tool"),
];
const [status, share, main] = [
  byId("status"),
  byId("share"),
  document.querySelector("main") as HTMLElement,
];
const source = new Editor(byId("source"), "Your tools", true, changed);
const compiled = new Editor(byId("compiled"), "The compiled tools", true);
const call = new Editor(
  byId("call"),
  "The model's arguments, or a call written as text",
  false,
  changed,
);
const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });

let choice: Pick<State, "target" | "tool"> = { target: "" };
let timer: number | undefined;
/** What the worker is working on. It gets one state at a time, so that no backlog builds up. */
let asked: State | "loading" | undefined = "loading";
let isStale = false;
let notice = "";

const current = (): State => ({ source: source.text, call: call.text, ...choice });

function changed(): void {
  isStale = true;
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
  [source.text, call.text, choice] = [text, sent, chosen];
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

  const marks = compilation.problems.flatMap((problem) => {
    const isChosen = problem.targets.length === 0 || problem.targets.includes(state.target);
    const severity: Mark["severity"] =
      isChosen && problem.severity === "error" ? "error" : "warning";
    return problem.places.map((place) => ({
      place,
      severity,
      message: `${problem.message}. ${verdictOf(problem)}`,
    }));
  });
  source.mark(marks);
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
  byId("outcome").replaceChildren(...outcomeRows(reply.outcomes));
  const isShown = ([, one]: [string, State]) =>
    one.source === state.source && one.call === state.call;
  examples.value = Object.entries(EXAMPLES).find(isShown)?.[0] ?? NO_EXAMPLE;
  [status.textContent, share.textContent, notice] = [reply.failure ?? notice, "Copy link", ""];
  await keepInLink();
  main.ariaBusy = String(isStale || Boolean(asked));
});
worker.addEventListener("error", () => {
  status.textContent =
    "The compiler did not load. It needs a browser with WebAssembly and module workers.";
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
  load(EXAMPLES[examples.value] ?? { source: "", call: "", target: choice.target });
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
addEventListener("hashchange", followLink);
followLink();
