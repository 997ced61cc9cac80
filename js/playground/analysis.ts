// Works out all that the page shows. It runs in the worker.

import {
  type Change,
  check,
  compile,
  explain,
  type Finding,
  stringify,
  type Tools,
  ToolwireError,
  targets,
} from "toolwire";
import { MOST_CHARACTERS, type State } from "./state";

const LONGEST_SHORTHAND = 5000;

/** A place in the source: from 1, and in code points. */
export interface Place {
  line: number;
  column: number;
  length: number;
}

/** The findings that have one rule and one message. */
export interface Problem {
  severity: Finding["severity"];
  message: string;
  help: string;
  /** The targets that have it with this severity. None means that it hurts on any. */
  targets: string[];
  quote?: string;
  places: Place[];
  tools: string[];
}

/** The changes or the repairs of one kind. */
export interface Explained {
  code: string;
  explanation: string;
  narrows: boolean;
  places: string[];
}

/** What depends only on the source and the target. */
export interface Compilation {
  targets: { name: string; summary: string; refused: number }[];
  problems: Problem[];
  tools: string[];
  json: string;
  changes: Explained[];
  /** Why the source cannot be read, or some of its tools cannot be compiled. */
  errors: string[];
}

export type Outcome =
  { name: string; json: string; repairs: Explained[] } | { code: string; feedback: string };

/** Remembers the last result, since most edits change only one input. */
function remembering<Inputs extends string[], Result>(
  work: (...inputs: Inputs) => Result,
): (...inputs: Inputs) => Result {
  let last: { inputs: Inputs; result: Result } | undefined;
  return (...inputs) => {
    if (!last?.inputs.every((input, at) => input === inputs[at]))
      last = { inputs, result: work(...inputs) };
    return last.result;
  };
}

function grouped<T>(items: T[], keyOf: (item: T) => string): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    groups.get(key)?.push(item) ?? groups.set(key, [item]);
  }
  return [...groups.values()];
}

const distinct = <T>(items: (T | null)[]): T[] =>
  [...new Set(items)].filter((item) => item !== null);

const findingsOf = remembering((source: string) => check(source, "all"));
const toolsOf = remembering((source: string, target: string): Tools => compile(source, target));
const readerOf = remembering(
  (source: string, target: string): Tools =>
    compile(source, target, { api: "openai-chat", textCalls: true }),
);

/** Shorthand has no places, so there the names in a finding's path are searched for, in turn. */
function placeOf({ line, column, length, path }: Finding, source: string): Place | undefined {
  if (line && column) return { line, column, length: length ?? 1 };
  if (source.length > LONGEST_SHORTHAND) return undefined;
  const names = Array.from(path.matchAll(/\/properties\/([^/]+)/g), ([, name]) => name);
  let found: RegExpExecArray | undefined;
  for (const word of source.matchAll(/[^\s,?[\]{}:"]+/g)) {
    if (word[0] !== names[0]) continue;
    found = word;
    names.shift();
  }
  if (!found || names.length > 0) return undefined;
  const before = source.slice(0, found.index).split("\n");
  return {
    line: before.length,
    column: [...(before.at(-1) ?? "")].length + 1,
    length: [...found[0]].length,
  };
}

/** The chosen target's problems come first. Of the others only the refusals are shown. */
function problemsOf(
  findings: Finding[],
  { source, target: chosen }: Pick<State, "source" | "target">,
): Problem[] {
  const isChosen = ({ target }: Finding) => target === chosen || target === null;
  const shown = findings.filter(
    (one) => one.severity === "error" || (isChosen(one) && one.severity === "warning"),
  );
  const groups = grouped(shown, (one) => `${one.severity} ${one.rule} ${one.message}`);
  const rank = (group: Finding[]) =>
    (group.some(isChosen) ? 0 : 2) + (group[0]?.severity === "error" ? 0 : 1);
  return groups
    .sort((one, other) => rank(one) - rank(other))
    .map((group) => {
      const quoted = group.find(
        (one) => one.providerError && (isChosen(one) || !group.some(isChosen)),
      );
      const places = group.flatMap((one) => placeOf(one, source) ?? []);
      return {
        severity: group[0].severity,
        message: group[0].message,
        help: group[0].help,
        targets: distinct(group.map((one) => one.target)).sort(
          (a, b) => Number(b === chosen) - Number(a === chosen),
        ),
        quote: quoted && `${quoted.target} says: ${quoted.providerError}`,
        places: grouped(places, (one) => `${one.line}:${one.column}`).map(([one]) => one),
        tools: distinct(group.map((one) => one.tool)),
      };
    });
}

function explained(
  changes: (Pick<Change, "code" | "path"> & Partial<Change>)[],
  namesTools: boolean,
): Explained[] {
  const label = ({ tool, path, detail }: Partial<Change>) => {
    const short = path?.replace(/^\/(inputSchema|parameters|input_schema)|\/properties(?=\/)/g, "");
    return [namesTools && tool, short, detail && `(${detail})`].filter(Boolean).join(" ");
  };
  return grouped(changes, (change) => change.code).map((group) => ({
    code: group[0].code,
    explanation: explain(group[0].code) ?? "",
    narrows: group.some((change) => change.narrows),
    places: distinct(group.map(label).filter(Boolean)),
  }));
}

export const compilationOf = remembering((source: string, target: string): Compilation => {
  const nothing = {
    targets: targets().map((one) => ({ ...one, refused: 0 })),
    problems: [],
    tools: [],
    json: "",
    changes: [],
  };
  if (source.length > MOST_CHARACTERS)
    return {
      ...nothing,
      errors: ["This is more than the page takes. The command line takes 64 MB."],
    };
  try {
    const [tools, findings] = [toolsOf(source, target), findingsOf(source)];
    const errors = findings.filter((one) => one.severity === "error");
    const refusedBy = (name: string) =>
      distinct(errors.filter((one) => (one.target ?? name) === name).map((one) => one.tool)).length;
    const names = tools.names.map(({ name }) => name);
    return {
      targets: targets().map((one) => ({ ...one, refused: refusedBy(one.name) })),
      problems: problemsOf(findings, { source, target }),
      tools: names,
      json: tools.json,
      changes: explained(tools.changes, names.length > 1),
      errors: tools.errors.map((error) => error.message),
    };
  } catch (error) {
    if (!(error instanceof ToolwireError)) throw error;
    const places =
      error.line && error.column ? [{ line: error.line, column: error.column, length: 1 }] : [];
    const problem: Problem = {
      severity: "error",
      message: error.message,
      help: "",
      targets: [],
      places,
      tools: [],
    };
    return { ...nothing, problems: [problem], errors: [] };
  }
});

export function outcomesOf({ source, target, call, tool }: State): Outcome[] {
  const { tools: names } = compilationOf(source, target);
  const name = names.find((one) => one === tool) ?? names[0];
  if (name === undefined || !call.trim()) return [];
  const answer = {
    choices: [{ finish_reason: "stop", message: { role: "assistant", content: call } }],
  };
  const written = readerOf(source, target).read(answer).calls;
  const tools = toolsOf(source, target);
  const wireName = tools.names.find((one) => one.name === name)?.wireName ?? name;
  return (written.length > 0 ? written : [{ name: wireName, arguments: call }]).map((one) => {
    try {
      const decoded = tools.decode(one);
      return {
        name: decoded.name,
        json: stringify(decoded.arguments),
        repairs: explained(decoded.repairs, false),
      };
    } catch (error) {
      if (!(error instanceof ToolwireError)) throw error;
      return { code: error.code, feedback: error.feedback };
    }
  });
}
