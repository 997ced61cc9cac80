// The lists that show a source's verdicts, its changes and a call's outcome.

import type { Compilation, Outcome, Rewritten } from "./analysis";
import { button, element, listed, prose, rows } from "./dom";
import type { Mark } from "./editor";
import type { Explained } from "./explained";
import type { Place } from "./places";
import type { Occurrence, Problem } from "./problems";

const MOST_OUTCOMES = 60;

export function targetRows(
  { targets, tools }: Compilation,
  chosen: string,
  choose: (name: string) => void,
): Node[] {
  const chip = ({ name, summary, refused }: Compilation["targets"][number]) => {
    const label = refused && tools.length > 1 ? `${name} · ${refused}` : name;
    return Object.assign(
      button(label, () => choose(name)),
      {
        value: name,
        title: refused ? `${summary}. It refuses ${refused} of ${tools.length}.` : summary,
        // The list in the next pane chooses a target by keyboard, with one stop and not one for each.
        tabIndex: -1,
        ariaPressed: String(name === chosen),
      },
    );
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

const verdictOf = ({ severity }: Problem) =>
  severity === "error" ? "Refused by " : "Dropped, or perhaps refused, by ";

export function marksOf(problems: Problem[]): Mark[] {
  return problems.flatMap((problem) => {
    const { targets, message, occurrences } = problem;
    const verdict = targets.length > 0 ? ` ${verdictOf(problem)}${targets.join(", ")}.` : "";
    const severity = problem.hitsChosen ? problem.severity : "info";
    return occurrences.flatMap(({ place, detail }) =>
      place
        ? { ...place, severity, message: `${message}${detail ? `: ${detail}` : ""}.${verdict}` }
        : [],
    );
  });
}

export function problemRows(problems: Problem[], goTo: (place: Place) => void): Node[] {
  const where = ({ place, tool, detail }: Occurrence) =>
    element(
      "span",
      "place",
      place && button(`line ${place.line}`, () => goTo(place)),
      tool && ` in ${tool}`,
      ...(detail ? prose(` (${detail})`) : []),
    );
  return rows(problems, (problem) => {
    const { severity, hitsChosen, targets, help, quote } = problem;
    const occurrences = problem.occurrences.filter((one) => one.place || one.tool || one.detail);
    const verdict = targets.length > 0 ? [verdictOf(problem), listed(targets, 4), ". "] : [];
    return element(
      "li",
      "",
      element("strong", hitsChosen ? severity : "quiet", hitsChosen ? severity : "elsewhere"),
      ...prose(problem.message),
      " ",
      listed(occurrences, 2, where),
      element("p", "", ...verdict, ...prose(help && `To fix it by hand, ${help}.`)),
      quote && element("p", "", quote),
    );
  });
}

function explainedRow({ code, explanation, narrows, places }: Explained): HTMLElement {
  return element(
    "li",
    "",
    element("strong", narrows ? "warning" : "accent", code),
    ...prose(explanation),
    " ",
    element("code", "quiet", listed(places, 3)),
  );
}

export function changeRows({ errors, changes, json }: Compilation): Node[] {
  if (json && errors.length + changes.length === 0)
    return [element("li", "quiet", "Nothing had to change.")];
  const errorRow = (message: string) =>
    element("li", "", element("strong", "error", "error"), ...prose(message));
  return [...rows(errors, errorRow), ...rows(changes, explainedRow)];
}

export function outcomeRows(
  outcomes: Outcome[],
  target: string,
  useCall: (text: string) => void,
): Node[] {
  const why = ({ writtenFor, call }: Rewritten): Node => {
    const words = prose(
      `This call fits the form that \`${writtenFor}\` is sent. \`${target}\` is sent another, so its model would write the call differently. `,
    );
    return element(
      "p",
      "why",
      ...words,
      button(`Rewrite it for ${target}`, () => useCall(call)),
    );
  };
  return outcomes
    .slice(0, MOST_OUTCOMES)
    .flatMap((outcome) =>
      "feedback" in outcome
        ? [
            ...(outcome.rewritten ? [why(outcome.rewritten)] : []),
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
