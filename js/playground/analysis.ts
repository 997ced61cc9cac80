// Works out all that the page shows of a source and a call. It runs in the worker.

import { check, compile, stringify, type Tools, ToolwireError, targets } from "toolwire";
import { type Explained, explained } from "./explained";
import { distinct } from "./lists";
import { type Problem, problemOfError, problemsOf } from "./problems";
import { MOST_CHARACTERS, type State } from "./state";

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

/** A call that fits the target that it was written for, as it would be sent to the chosen one. */
export interface Rewritten {
  writtenFor: string;
  call: string;
}

export type Outcome =
  | { name: string; json: string; repairs: Explained[] }
  | { code: string; feedback: string; rewritten?: Rewritten };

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

const findingsOf = remembering((source: string) => check(source, "all"));
const toolsOf = remembering((source: string, target: string): Tools => compile(source, target));
const earlierToolsOf = remembering(
  (source: string, target: string): Tools => compile(source, target),
);
const readerOf = remembering(
  (source: string, target: string): Tools =>
    compile(source, target, { api: "openai-chat", textCalls: true }),
);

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
      problems: problemsOf(findings, source, target),
      tools: names,
      json: tools.json,
      changes: explained(tools.changes, names.length > 1),
      errors: tools.errors.map((error) => error.message),
    };
  } catch (error) {
    if (!(error instanceof ToolwireError)) throw error;
    return { ...nothing, problems: [problemOfError(error, source)], errors: [] };
  }
});

const wireNameIn = (tools: Tools, name: string) =>
  tools.names.find((one) => one.name === name)?.wireName ?? name;

function rewritten(
  { source, target, call, writtenFor }: State,
  name: string,
): Rewritten | undefined {
  if (!writtenFor || writtenFor === target) return undefined;
  try {
    const earlier = earlierToolsOf(source, writtenFor);
    const meant = earlier.decode(wireNameIn(earlier, name), call).arguments;
    return { writtenFor, call: stringify(toolsOf(source, target).encode(name, meant).arguments) };
  } catch (error) {
    if (!(error instanceof ToolwireError)) throw error;
    return undefined;
  }
}

export function outcomesOf(state: State): Outcome[] {
  const { source, target, call, tool } = state;
  const { tools: names } = compilationOf(source, target);
  const name = names.find((one) => one === tool) ?? names[0];
  if (name === undefined || !call.trim()) return [];
  const answer = {
    choices: [{ finish_reason: "stop", message: { role: "assistant", content: call } }],
  };
  const written = readerOf(source, target).read(answer).calls;
  const tools = toolsOf(source, target);
  const isBare = written.length === 0;
  return (isBare ? [{ name: wireNameIn(tools, name), arguments: call }] : written).map((one) => {
    try {
      const decoded = tools.decode(one);
      return {
        name: decoded.name,
        json: stringify(decoded.arguments),
        repairs: explained(decoded.repairs, false),
      };
    } catch (error) {
      if (!(error instanceof ToolwireError)) throw error;
      return {
        code: error.code,
        feedback: error.feedback,
        rewritten: isBare ? rewritten(state, name) : undefined,
      };
    }
  });
}
