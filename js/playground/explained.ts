// Gathers changes and repairs by their kind, with the core's words for each kind.

import { type Change, explain } from "toolwire";
import { distinct, grouped } from "./lists";

/** The changes or the repairs of one kind. */
export interface Explained {
  code: string;
  explanation: string;
  narrows: boolean;
  places: string[];
}

/** Says where a change is, without the steps that every path in a schema has. */
export function labelOf({ tool, path, detail }: Partial<Change>, namesTools: boolean): string {
  const short = path?.replace(
    /^(\/function)?\/(inputSchema|parameters|input_schema)|\/properties(?=\/)/g,
    "",
  );
  return [namesTools && tool, short, detail && `(${detail})`].filter(Boolean).join(" ");
}

export function explained(
  changes: (Pick<Change, "code" | "path"> & Partial<Change>)[],
  namesTools: boolean,
): Explained[] {
  return grouped(changes, (change) => change.code).map((group) => ({
    code: group[0].code,
    explanation: explain(group[0].code) ?? "",
    narrows: group.some((change) => change.narrows),
    places: distinct(group.map((change) => labelOf(change, namesTools)).filter(Boolean)),
  }));
}
