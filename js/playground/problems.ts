// Gathers the findings of all targets into rows, whose verdict is true of each of their places.

import type { Finding, ToolwireError } from "toolwire";
import { distinct, grouped } from "./lists";
import { type Place, Places } from "./places";
import { spansIn } from "./shorthand";

export interface Occurrence {
  place?: Place;
  /** Given where findings are in several tools. */
  tool?: string | null;
  detail?: string | null;
}

/** The places at which the same targets have the same complaint. */
export interface Problem {
  severity: "error" | "warning";
  message: string;
  help: string;
  /** The chosen one is first. None means that it hurts on any. */
  targets: string[];
  hitsChosen: boolean;
  quote?: string;
  occurrences: Occurrence[];
}

function placeFinder(findings: Finding[], source: string): (finding: Finding) => Place | undefined {
  const places = new Places(source);
  const isShorthand = findings.every(({ line }) => line === null);
  let spanOf: ReturnType<typeof spansIn> | undefined;
  return ({ line, column, length, path, tool }) => {
    if (line && column) return places.at(line, column, length ?? 1);
    if (!isShorthand || tool === null) return undefined;
    spanOf ??= spansIn(source);
    const span = spanOf(path);
    return span && places.of(span);
  };
}

/** The chosen target's problems come first. Of the others only the refusals are shown. */
export function problemsOf(findings: Finding[], source: string, chosen: string): Problem[] {
  const isChosen = ({ target }: Finding) => target === chosen || target === null;
  const shown = [
    ...findings.filter((one) => isChosen(one) && one.severity !== "note"),
    ...findings.filter((one) => !isChosen(one) && one.severity === "error"),
  ];
  const placeOf = placeFinder(findings, source);
  const namesTools = distinct(findings.map((one) => one.tool)).length > 1;
  const kindOf = ({ severity, rule, message }: Finding) => `${severity} ${rule} ${message}`;
  const verdicts = grouped(
    shown,
    (one) => `${kindOf(one)} ${one.tool} ${one.path} ${one.line}:${one.column} ${one.detail}`,
  ).map((group) => ({
    first: group[0],
    targets: distinct(group.map((one) => one.target)),
    quoted: isChosen(group[0]) ? group[0] : group.find((one) => one.providerError),
  }));
  const rank = ({ hitsChosen, severity }: Problem) =>
    (hitsChosen ? 0 : 2) + (severity === "error" ? 0 : 1);
  return grouped(verdicts, ({ first, targets }) => `${kindOf(first)} ${targets}`)
    .map((group): Problem => {
      const { first, targets, quoted } = group[0];
      return {
        severity: first.severity === "error" ? "error" : "warning",
        message: first.message,
        help: first.help,
        targets,
        hitsChosen: isChosen(first),
        quote: quoted?.providerError ? `${quoted.target} says: ${quoted.providerError}` : undefined,
        occurrences: group.map(({ first: one }) => ({
          place: placeOf(one),
          tool: namesTools ? one.tool : null,
          detail: one.detail,
        })),
      };
    })
    .sort((one, other) => rank(one) - rank(other));
}

/** For a source that cannot be read. */
export function problemOfError({ message, line, column }: ToolwireError, source: string): Problem {
  const occurrences = line && column ? [{ place: new Places(source).at(line, column, 1) }] : [];
  return { severity: "error", message, help: "", targets: [], hitsChosen: true, occurrences };
}
