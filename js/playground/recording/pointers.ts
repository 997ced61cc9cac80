// Finds the line of a request on which a change was made.

import type { Line } from "../layout";

interface Part {
  /** From 1. */
  line: number;
  parent?: Part;
  children?: Map<string, Part>;
}

const KEY = /^("(?:[^"\\]|\\.){0,1000}"): /;

export type Locate = (change: { tool?: string; path: string }) => number | undefined;

/** Takes the lines of a JSON body. A change's path starts at its tool, or else at the request. */
export function locator(lines: Line[]): Locate {
  const root: Part = { line: 1 };
  const open = [root];
  const tools = new Map<string, Part>();
  let isInTools = false;
  lines.forEach(({ depth, text, continues }, at) => {
    const parent = open[depth - 1];
    if (!parent || continues || /^[\]}]/.test(text)) return;
    const [member, quoted] = KEY.exec(text) ?? [];
    parent.children ??= new Map();
    const key: string = quoted ? JSON.parse(quoted) : String(parent.children.size);
    const part = { line: at + 1, parent };
    parent.children.set(key, part);
    open[depth] = part;
    if (depth === 1) isInTools = /^(tools|functions|toolConfig)$/.test(key);
    if (isInTools && key === "name" && member) {
      const name = text.slice(member.length).replace(/,$/, "");
      if (!tools.has(name)) tools.set(name, parent);
    }
  });

  /** The deepest part on a path, and how many steps lead to it. */
  const follow = (start: Part, steps: string[]) => {
    let [part, taken] = [start, 0];
    for (const step of steps) {
      const next = part.children?.get(step);
      if (!next) break;
      [part, taken] = [next, taken + 1];
    }
    return { part, taken };
  };
  return ({ tool, path }) => {
    const steps = path
      .split("/")
      .slice(1)
      .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
    if (!tool) {
      const { part, taken } = follow(root, steps);
      return taken > 0 ? part.line : undefined;
    }
    const named = tools.get(JSON.stringify(tool));
    if (!named) return undefined;
    // Some APIs have the name one level into the tool, under `function` or the like.
    const [inner, outer] = [follow(named, steps), follow(named.parent ?? named, steps)];
    return (outer.taken > inner.taken ? outer : inner).part.line;
  };
}
