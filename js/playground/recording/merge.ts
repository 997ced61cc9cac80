// Shows a comparison in CodeMirror's merge view.

import {
  Change,
  goToNextChunk,
  goToPreviousChunk,
  MergeView,
  uncollapseUnchanged,
} from "@codemirror/merge";
import { EditorState, type Extension, type Range } from "@codemirror/state";
import { Decoration, EditorView, lineNumbers, WidgetType } from "@codemirror/view";
import { element } from "../dom";
import { THEME } from "../editor";
import { DEEPEST_INDENT } from "../layout";
import { grouped } from "../lists";
import type { Comparison, Side } from "./comparison";
import type { Note } from "./notes";

/** Names a change, at the end of the line that it was made to. */
class Label extends WidgetType {
  constructor(private readonly note: Note) {
    super();
  }

  toDOM(): HTMLElement {
    const { tone, title, explanation } = this.note;
    return Object.assign(element("span", `badge ${tone}`, title), { title: explanation });
  }
}

const INDENTS = Array.from({ length: DEEPEST_INDENT + 1 }, (_, depth) =>
  Decoration.line({ attributes: { style: `--depth: ${depth}` } }),
);

function indents(depths: number[]): Extension {
  return EditorView.decorations.of(({ state, visibleRanges }) => {
    const ranges = new Map<number, Range<Decoration>>();
    for (const { from, to } of visibleRanges) {
      for (let line = state.doc.lineAt(from).number; line <= state.doc.lineAt(to).number; line++) {
        const indent = INDENTS[Math.min(depths[line - 1] ?? 0, DEEPEST_INDENT)] as Decoration;
        ranges.set(line, indent.range(state.doc.line(line).from));
      }
    }
    return Decoration.set([...ranges.values()]);
  });
}

function labels(notes: Note[]): Extension {
  return EditorView.decorations.compute([], ({ doc }) => {
    const ranges = notes.flatMap((note) => {
      const label = Decoration.widget({ widget: new Label(note), side: 1 });
      const places = grouped(note.places, ({ line }) => `${line}`);
      return places.flatMap(([{ line }]) => (line ? label.range(doc.line(line).to) : []));
    });
    return Decoration.set(ranges, true);
  });
}

function editor({ title, text, depths }: Side, notes: Note[]) {
  const extensions = [
    [THEME, lineNumbers(), EditorView.lineWrapping, indents(depths), labels(notes)],
    // Any other line ending would be taken out, which would shift the differences.
    [EditorState.readOnly.of(true), EditorState.lineSeparator.of("\n")],
    EditorView.contentAttributes.of({ "aria-label": title }),
  ];
  return { doc: text, extensions };
}

export class Merge {
  private view: MergeView | undefined;

  constructor(private readonly parent: HTMLElement) {}

  clear(): void {
    this.view?.destroy();
    this.view = undefined;
  }

  show({ client, provider, differences, notes }: Comparison): void {
    this.clear();
    const changes = () =>
      differences.map(({ fromA, toA, fromB, toB }) => new Change(fromA, toA, fromB, toB));
    this.view = new MergeView({
      parent: this.parent,
      a: editor(client, notes),
      b: editor(provider, []),
      diffConfig: { override: changes },
      // Where nothing differs, such as in a provider's error, all of it would be folded away.
      collapseUnchanged: differences.length > 0 ? { margin: 4, minSize: 8 } : undefined,
    });
  }

  goToDifference(which: "next" | "previous"): void {
    if (this.view) (which === "next" ? goToNextChunk : goToPreviousChunk)(this.view.a);
  }

  /** Selects a line of the client's side, and unfolds both sides if it is hidden. */
  goToLine(number: number): void {
    if (!this.view) return;
    const { a, b, chunks } = this.view;
    const { from, to } = a.state.doc.line(number);
    const fold = a.lineBlockAt(from).from;
    const before = chunks.findLast((chunk) => chunk.toA <= fold);
    b.dispatch({ effects: uncollapseUnchanged.of(fold + (before ? before.toB - before.toA : 0)) });
    a.dispatch({
      selection: { anchor: from, head: to },
      effects: [uncollapseUnchanged.of(fold), EditorView.scrollIntoView(from, { y: "center" })],
    });
    a.focus();
  }
}
