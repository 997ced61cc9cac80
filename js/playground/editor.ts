import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { bracketMatching, HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Place } from "./analysis";

/** Far more marks than a screen can show would only slow typing down, most of all in one line. */
const MOST_MARKS = 3000;

const COLOURS = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--accent)" },
  { tag: tags.string, color: "var(--good)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--warning)" },
]);

const THEME = EditorView.theme({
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
});

export interface Mark {
  place: Place;
  severity: "error" | "warning";
  message: string;
}

/** Tab leaves it, as it leaves any other field. */
export class Editor {
  private readonly view: EditorView;

  /** Without `onChange` it is read-only. */
  constructor(parent: HTMLElement, label: string, hasNumbers: boolean, onChange?: () => void) {
    const extensions: Extension[] = [
      [json(), syntaxHighlighting(COLOURS), bracketMatching(), THEME, EditorView.lineWrapping],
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
    if (insert !== this.text)
      this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert } });
  }

  mark(marks: Mark[]): void {
    const diagnostic = ({ place, severity, message }: Mark): Diagnostic => ({
      ...this.rangeOf(place),
      severity,
      message,
    });
    this.view.dispatch(
      setDiagnostics(
        this.view.state,
        marks.slice(0, Math.min(MOST_MARKS, 50 * this.view.state.doc.lines)).map(diagnostic),
      ),
    );
  }

  goTo(place: Place): void {
    const { from, to } = this.rangeOf(place);
    this.view.dispatch({
      selection: { anchor: from, head: to },
      effects: EditorView.scrollIntoView(from, { y: "center" }),
    });
    this.view.focus();
  }

  private rangeOf({ line, column, length }: Place): { from: number; to: number } {
    const { doc } = this.view.state;
    const { from, to, text } = doc.line(Math.min(line, doc.lines));
    // The editor counts UTF-16 units, of which an emoji has two.
    const offset = (points: number) => {
      let units = points;
      for (const pair of this.pairsIn(text)) units += Number(pair < units);
      return Math.min(from + units, to);
    };
    return { from: offset(column - 1), to: offset(column - 1 + length) };
  }

  private searched = { text: "", pairs: [] as number[] };

  /** Where a line has surrogate pairs. All of a minified list is one line, so the last is kept. */
  private pairsIn(text: string): number[] {
    if (text !== this.searched.text) {
      this.searched = {
        text,
        pairs: Array.from(text.matchAll(/[\u{10000}-\u{10FFFF}]/gu), ({ index }) => index),
      };
    }
    return this.searched.pairs;
  }
}
