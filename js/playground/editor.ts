import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension, Transaction } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Span } from "./places";

/** Each key that is typed in a wrapped line redraws some 20,000 characters, and otherwise 4,000. */
const LONGEST_WRAPPED_LINE = 10_000;

const isWrapped = ({ doc }: EditorState) => doc.length < doc.lines * LONGEST_WRAPPED_LINE;

const WRAPPING = EditorView.contentAttributes.compute(["doc"], (state) => ({
  class: isWrapped(state) ? "cm-lineWrapping" : "",
}));

const COLOURS = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--warning)" },
]);

export const THEME = EditorView.theme({
  "&": { height: "100%", fontSize: "var(--code-size)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--mono)", lineHeight: "1.5" },
  ".cm-content": { caretColor: "var(--text)" },
  ".cm-line": { padding: "0 12px" },
  ".cm-gutters": {
    background: "var(--panel)",
    color: "var(--quiet)",
    border: "none",
    paddingLeft: "6px",
  },
  ".cm-tooltip": {
    background: "var(--panel)",
    border: "1px solid var(--line)",
    maxWidth: "min(90vw, 480px)",
  },
  ".cm-lintRange-error": {
    backgroundImage: "none",
    backgroundColor: "color-mix(in srgb, var(--error) 12%, transparent)",
    textDecoration: "underline wavy var(--error)",
    textDecorationSkipInk: "none",
  },
  ".cm-lintRange-warning": {
    backgroundImage: "none",
    textDecoration: "underline dotted var(--warning) 2px",
  },
  ".cm-lintRange-info": {
    backgroundImage: "none",
    textDecoration: "underline dotted var(--quiet) 1px",
  },
});

export interface Mark extends Span {
  /** `info` is for what only other targets refuse. */
  severity: "error" | "warning" | "info";
  message: string;
}

/** Tab leaves it, as it leaves any other field. */
export class Editor {
  private readonly view: EditorView;

  /** Without `onChange` it is read-only. */
  constructor(parent: HTMLElement, label: string, hasNumbers: boolean, onChange?: () => void) {
    const extensions: Extension[] = [
      [json(), syntaxHighlighting(COLOURS), bracketMatching(), THEME, WRAPPING],
      [
        onChange ? history() : EditorState.readOnly.of(true),
        keymap.of([...defaultKeymap, ...historyKeymap]),
      ],
      hasNumbers ? lineNumbers() : [],
      EditorView.contentAttributes.of({ "aria-label": label }),
      EditorView.updateListener.of((update) => update.docChanged && onChange?.()),
    ];
    this.view = new EditorView({ parent, extensions });
  }

  get text(): string {
    return this.view.state.doc.toString();
  }

  set text(insert: string) {
    if (insert === this.text) return;
    const { length } = this.view.state.doc;
    this.view.dispatch({
      changes: { from: 0, to: length, insert },
      // Undoing the first text would leave nothing, and undoing a later one gives back just what it replaced.
      annotations: length > 0 ? isolateHistory.of("full") : Transaction.addToHistory.of(false),
    });
  }

  get hasLongLines(): boolean {
    return !isWrapped(this.view.state);
  }

  mark(marks: Mark[]): void {
    this.view.dispatch(setDiagnostics(this.view.state, marks));
  }

  goTo(span: Span): void {
    // The text may have become shorter since the span was found.
    const within = (offset: number) => Math.min(offset, this.view.state.doc.length);
    this.view.dispatch({
      selection: { anchor: within(span.from), head: within(span.to) },
      effects: EditorView.scrollIntoView(within(span.from), { y: "center" }),
    });
    this.view.focus();
  }
}
