// Turns the core's lines and columns into the editor's offsets.

import { countWhile } from "./lists";

/** A part of the source, in UTF-16 units from its start, as the editor counts. */
export interface Span {
  from: number;
  to: number;
}

export interface Place extends Span {
  /** From 1. */
  line: number;
}

export class Places {
  private readonly lineStarts: number[];
  /** Where the surrogate pairs are. The core counts each as one, and the editor as two. */
  private readonly pairs: number[];

  constructor(private readonly source: string) {
    const offsets = (pattern: RegExp) => Array.from(source.matchAll(pattern), ({ index }) => index);
    // The core counts columns from after a byte order mark.
    const start = source.startsWith("\uFEFF") ? 1 : 0;
    this.lineStarts = [start, ...offsets(/\n/g).map((offset) => offset + 1)];
    this.pairs = offsets(/[\u{10000}-\u{10FFFF}]/gu);
  }

  /** The line and the column are from 1. The column and the length are in code points. */
  at(line: number, column: number, length: number): Place {
    const from = this.advance(this.lineStarts[line - 1] ?? this.source.length, column - 1);
    const lineEnd = (this.lineStarts[line] ?? Infinity) - 1;
    return { line, from, to: Math.max(from, Math.min(this.advance(from, length), lineEnd)) };
  }

  of({ from, to }: Span): Place {
    return { line: countWhile(this.lineStarts, (start) => start <= from), from, to };
  }

  private advance(offset: number, points: number): number {
    const goal = offset - countWhile(this.pairs, (pair) => pair < offset) + points;
    const passed = countWhile(this.pairs, (pair, earlier) => pair - earlier < goal);
    return Math.min(goal + passed, this.source.length);
  }
}
