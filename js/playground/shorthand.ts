// Finds where a part of a schema stands in its shorthand, for which the core gives no places.
// It follows the grammar in docs/shorthand.md, and gets only text that the core has accepted.

import type { Span } from "./places";

/** A schema. Its parts are under the steps of a JSON Pointer that lead to them. */
interface Outline {
  /** The name of the field that has this schema. */
  name?: Span;
  /** Where the type is written, or its opening bracket. */
  type?: Span;
  parts?: Map<string, Outline>;
}

interface Group {
  /** Whether a description runs to the end of its line, commas and all. */
  byLines: boolean;
  /** The whole source has none. */
  closer?: "}" | "]";
}

const TYPE = /^(str|string|int|integer|float|number|bool|boolean|null|any)$/;

const holding = (step: string, part: Outline, type?: Span): Outline => ({
  type,
  parts: new Map([[step, part]]),
});

class Reader {
  private at = 0;

  constructor(private readonly text: string) {}

  source(): Outline {
    const byLines = this.text.includes("\n");
    this.take(byLines ? /\s*((#|\/\/).*\s*)*/y : /\s*/y);
    const from = this.at;
    if (!this.take(/\[/y)) return this.fields({ byLines }, { from, to: from });
    const bracket = this.since(from);
    return holding("items", this.fields({ byLines, closer: "]" }, bracket), bracket);
  }

  private fields(group: Group, type: Span): Outline {
    const parts = new Map<string, Outline>();
    for (;;) {
      const gap = this.take(/[\s,]*/y);
      if (group.byLines && gap.includes("\n") && this.take(/(#|\/\/).*/y)) continue;
      const from = this.at;
      const word = this.take(/[^\s,:[\]{}]+/y);
      if (!word) break;
      const name = word.replace(/\?$/, "");
      this.take(/[^\S\n]*/y);
      const schema = this.sees(/[,:\n\]}]|$/y) ? {} : this.union(group);
      parts.set(name, { ...schema, name: { from, to: from + name.length } });
      this.skipDescription(group);
    }
    this.take(/[\]}]/y);
    return holding("properties", { parts }, type);
  }

  private skipDescription({ byLines, closer }: Group): void {
    this.take(/\??[^\S\n]*/y);
    if (byLines) {
      if (!this.sees(/[,\]}]/y)) this.take(/.*/y);
      return;
    }
    const opener = closer === "]" ? "[" : "{";
    for (let depth = 0; !this.sees(/[,\n]|$/y); this.at++) {
      const next = this.text[this.at];
      depth += Number(next === opener) - Number(next === closer);
      if (depth < 0) return;
    }
  }

  private union(group: Group): Outline {
    const from = this.at;
    const terms = [this.term(group)];
    while (this.take(/[^\S\n]*\|[^\S\n]*/y)) terms.push(this.term(group));
    const type = this.since(from);
    const isMember = (term: Outline) =>
      !term.parts && !TYPE.test(this.text.slice(term.type?.from, term.type?.to));
    // All the words of an enum make one branch, which is the first.
    const branches = terms.some(isMember)
      ? [{ type }, ...terms.filter((term) => term.parts)]
      : terms;
    if (branches.length === 1) return branches[0] as Outline;
    return holding("anyOf", { parts: new Map(branches.map((one, at) => [`${at}`, one])) }, type);
  }

  private term(group: Group): Outline {
    const from = this.at;
    const opener = this.take(/[[{]/y);
    const bracket = this.since(from);
    let term: Outline;
    if (opener === "{") {
      term = this.enclosedFields(group, "}", bracket);
    } else if (opener === "[") {
      term = holding("items", this.items(group, bracket), bracket);
    } else {
      this.take(/"[^"\n]*"|'[^'\n]*'|[^\s,:[\]{}|?]+/y);
      term = { type: this.since(from) };
    }
    while (this.take(/\[\]/y)) term = holding("items", term, this.since(this.at - 2));
    return term;
  }

  private items(group: Group, bracket: Span): Outline {
    this.take(/\s*/y);
    const isType = this.sees(/["'[\]{]|[^\s,:[\]{}|]+\s*(\]|\||\[\])/y);
    if (!isType) return this.enclosedFields(group, "]", bracket);
    const items = this.sees(/\]/y) ? {} : this.union(group);
    this.take(/\s*\]/y);
    return items;
  }

  private enclosedFields(group: Group, closer: "}" | "]", bracket: Span): Outline {
    const closesOnThisLine = () => this.sees(closer === "}" ? /.*?\}/y : /.*?\]/y);
    return this.fields({ byLines: group.byLines && !closesOnThisLine(), closer }, bracket);
  }

  private since(from: number): Span {
    return { from, to: this.at };
  }

  private sees(pattern: RegExp): boolean {
    pattern.lastIndex = this.at;
    return pattern.test(this.text);
  }

  private take(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0] ?? "";
    this.at += found.length;
    return found;
  }
}

/** Gives the span for a JSON Pointer into the schema, or for the nearest part that is written. */
export function spansIn(shorthand: string): (pointer: string) => Span | undefined {
  const root = new Reader(shorthand).source();
  return (pointer) => {
    let [outline, span] = [root, root.type];
    for (const step of pointer.split("/").slice(1)) {
      const part = outline.parts?.get(step.replaceAll("~1", "/").replaceAll("~0", "~"));
      if (!part) return outline.type ?? span;
      [outline, span] = [part, part.name ?? part.type ?? span];
    }
    return span;
  };
}
