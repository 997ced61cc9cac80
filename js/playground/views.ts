// The lists of the page. Every text goes in as a text node, and never as markup.

import type { Compilation, Explained, Outcome, Place, Problem } from "./analysis";

const MOST_ROWS = 60;
type Child = Node | string | false | undefined;

function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter((child): child is Node | string => Boolean(child)));
  return made;
}

/** The core writes code between backticks. */
function prose(text: string): Child[] {
  return text
    .slice(0, 2000)
    .split("`")
    .map((piece, at) => (at % 2 ? element("code", "", piece) : piece));
}

function listed(items: string[], most: number): string {
  return (
    items.slice(0, most).join(", ") +
    (items.length > most ? ` and ${items.length - most} more` : "")
  );
}

function rows<T>(items: T[], row: (item: T) => Node): Node[] {
  const rest =
    items.length > MOST_ROWS
      ? [element("li", "quiet", `And ${items.length - MOST_ROWS} more.`)]
      : [];
  return [...items.slice(0, MOST_ROWS).map(row), ...rest];
}

export function targetRows(
  { targets, tools }: Compilation,
  chosen: string,
  choose: (name: string) => void,
): Node[] {
  const chip = ({ name, summary, refused }: Compilation["targets"][number]) => {
    const button = element(
      "button",
      "",
      refused && tools.length > 1 ? `${name} · ${refused}` : name,
    );
    Object.assign(button, {
      type: "button",
      value: name,
      title: refused ? `${summary}. It refuses ${refused} of ${tools.length}.` : summary,
      // The list in the next pane chooses a target by keyboard, with one stop and not 29.
      tabIndex: -1,
      ariaPressed: String(name === chosen),
    });
    button.addEventListener("click", () => choose(name));
    return button;
  };
  const row = (className: string, title: string, own: typeof targets) =>
    own.length > 0 ? [element("div", className, element("span", "", title), ...own.map(chip))] : [];
  const [refusing, taking] = [
    targets.filter((one) => one.refused),
    targets.filter((one) => !one.refused),
  ];
  return tools.length > 0
    ? [
        ...row("error", "Refused by", refusing),
        ...row("good", tools.length > 1 ? "Each is taken by" : "Taken by", taking),
      ]
    : [];
}

export function verdictOf({ severity, targets }: Problem): string {
  if (targets.length === 0) return "";
  return `${severity === "error" ? "Refused by" : "Dropped, or perhaps refused, by"} ${listed(targets, 4)}.`;
}

export function problemRows(problems: Problem[], goTo: (place: Place) => void): Node[] {
  return rows(problems, (problem) => {
    const [first] = problem.places;
    const more = problem.places.length > 1 ? ` and ${problem.places.length - 1} more` : "";
    const link =
      first &&
      Object.assign(element("button", "", `line ${first.line}${more}`), { type: "button" });
    let clicks = 0;
    link?.addEventListener("click", () =>
      goTo(problem.places[clicks++ % problem.places.length] as Place),
    );
    const where =
      link ||
      (problem.tools.length > 1 && element("span", "quiet", `in ${listed(problem.tools, 3)}`));
    const title = [
      element("strong", problem.severity, problem.severity),
      ...prose(problem.message),
      " ",
      where,
    ];
    const advice = problem.help && ` To fix it by hand, ${problem.help}.`;
    return element(
      "li",
      "",
      ...title,
      element("p", "", ...prose(verdictOf(problem) + advice)),
      problem.quote && element("p", "", problem.quote),
    );
  });
}

function explainedRow({ code, explanation, narrows, places }: Explained): Node {
  const where = places.length > 0 && element("code", "quiet", listed(places, 3));
  return element(
    "li",
    "",
    element("strong", narrows ? "warning" : "accent", code),
    ...prose(explanation),
    " ",
    where,
  );
}

export function changeRows({ errors, changes, json }: Compilation): Node[] {
  if (json && errors.length + changes.length === 0)
    return [element("li", "quiet", "Nothing had to change.")];
  const errorRow = (message: string) =>
    element("li", "", element("strong", "error", "error"), ...prose(message));
  return [...rows(errors, errorRow), ...rows(changes, explainedRow)];
}

export function outcomeRows(outcomes: Outcome[]): Node[] {
  return outcomes
    .slice(0, MOST_ROWS)
    .flatMap((outcome) =>
      "feedback" in outcome
        ? [
            element(
              "h3",
              "",
              element("span", "error", `Refused: ${outcome.code}.`),
              " The model is told",
            ),
            element("pre", "", outcome.feedback),
          ]
        : [
            element(
              "h3",
              "",
              element("span", "good", "Valid."),
              " Your handler for ",
              element("code", "", outcome.name),
              " gets",
            ),
            element("pre", "", outcome.json.slice(0, 20_000), outcome.json.length > 20_000 && "…"),
            element("ul", "rows", ...rows(outcome.repairs, explainedRow)),
          ],
    );
}
