// Puts a translated request's fields in one order on both sides. Otherwise a system prompt that
// moved from after the history into its start would count as taken out and as added.

import type { Line } from "../layout";

/** These come after the settings, in this order. */
const PARTS = [
  /^"(system|instructions|system_?[iI]nstruction)": /,
  /^"(messages|input|contents)": /,
  /^"(tools|toolConfig)": /,
];

const keyOf = (member: Line[]) => member[0]?.text.slice(0, 100) ?? "";
const rankOf = (member: Line[]) => PARTS.findIndex((part) => part.test(keyOf(member)));

/** It leaves anything but one JSON object as it is. */
export function inReadingOrder(lines: Line[]): Line[] {
  const inner = lines.slice(1, -1);
  if (lines[0]?.text !== "{" || !inner.every(({ depth }) => depth > 0)) return lines;
  const members: Line[][] = [];
  for (const line of inner) {
    if (line.depth === 1 && line.text.startsWith('"')) members.push([]);
    members.at(-1)?.push(line);
  }
  members.sort(
    (one, other) => rankOf(one) - rankOf(other) || keyOf(one).localeCompare(keyOf(other), "en"),
  );
  const ordered = members.flatMap((member, at) => {
    const last = member.at(-1) as Line;
    const comma = at < members.length - 1 ? "," : "";
    return member.with(-1, { ...last, text: last.text.replace(/,$/, "") + comma });
  });
  return [lines[0], ...ordered, ...lines.slice(1).slice(-1)];
}
