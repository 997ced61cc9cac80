// The list of exchanges, and the words around it and around a comparison.

import { button, type Child, element, listed, prose, rows } from "../dom";
import { counted } from "../lists";
import type { Side } from "./comparison";
import { VERSION } from "./format";
import type { Note } from "./notes";
import type { Listing } from "./service";
import type { Summary } from "./summary";

const ROWS_AT_ONCE = 300;

/** What was skipped, or why there is nothing to show. */
export function noticeOf({
  summaries,
  skipped: { blank, cut, later, log, other },
}: Listing): string {
  const newer = `a later version of the format than ${VERSION}, which needs the playground of a later release`;
  if (summaries.length === 0) {
    if (later > 0) return `This recording has ${newer}.`;
    if (log > 0)
      return "This is a log, which has no requests or answers. Make a recording with `toolwire serve --record FILE`.";
    if (other > 0) return "This is not a recording. Make one with `toolwire serve --record FILE`.";
  }
  const kinds: [number, string][] = [
    [cut, "cut off"],
    [blank, "blank"],
    [log, "from a log"],
    [other, "not from a recording"],
    [later, `in ${newer}`],
  ];
  const told = kinds.filter(([count]) => count > 0).map(([count, kind]) => `${count} ${kind}`);
  const total = kinds.reduce((sum, [count]) => sum + count, 0);
  const skips = total > 0 ? `Skipped ${counted(total, "line")}: ${told.join(", ")}.` : "";
  return summaries.length > 0 ? skips : `This recording has no exchanges. ${skips}`;
}

export function exchangeRows(
  summaries: Summary[],
  chosen: () => Summary | undefined,
  choose: (summary: Summary) => void,
): Node[] {
  const row = (summary: Summary) => {
    const { line, time, title, called, badges } = summary;
    const own = Object.assign(
      button("", () => choose(summary)),
      { value: `${line}`, ariaCurrent: `${summary === chosen()}` },
    );
    own.append(
      element(
        "span",
        "heading",
        element("b", "", `${line}`),
        element("span", "", title),
        element("time", "quiet", time),
      ),
      element(
        "span",
        "badges",
        called && element("code", "quiet", called),
        ...badges.map(({ tone, text }) => element("span", `badge ${tone}`, text)),
      ),
    );
    const worst = ["error", "warning"].find((tone) => badges.some((badge) => badge.tone === tone));
    return element("li", worst ? `has-${worst}` : "", own);
  };
  return rows(summaries, row, ROWS_AT_ONCE);
}

export function caption({ title, head }: Side): Node {
  return element("p", "", element("b", "", title), " ", element("span", "quiet", head));
}

export function noteRows(notes: Note[], goTo: (line: number) => void): Node[] {
  const place = ({ label, line }: Note["places"][number]): Child =>
    line ? button(label, () => goTo(line)) : label;
  return rows(notes, ({ tone, title, explanation, places }) =>
    element(
      "li",
      "",
      element("strong", tone, title),
      ...prose(explanation),
      " ",
      element("code", "quiet", listed(places, 3, place)),
    ),
  );
}
