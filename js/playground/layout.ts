// Puts JSON on many lines. It copies each token as it is written, since parsing would round large
// numbers, reorder keys that look like numbers, and lose a key that is given twice.

export interface Line {
  depth: number;
  text: string;
  /** Whether it goes on with a string that an earlier line began. */
  continues?: boolean;
}

export function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

/** A pattern for a whole string would overflow the stack on one with millions of escapes. */
function endOfString(json: string, start: number): number {
  let at = start + 1;
  while (at < json.length && json[at] !== '"') at += json[at] === "\\" ? 2 : 1;
  return at + 1;
}

/** It takes valid JSON, and gives a line for each member, item and closing bracket. */
export function linesOfJson(json: string): Line[] {
  const lines: Line[] = [];
  const tokens = /[[{]\s*[\]}]|["[\]{},:]|[^\s"[\]{},:]+/g;
  let [depth, text] = [0, ""];
  const endLine = (end = "") => {
    lines.push({ depth, text: text + end });
    text = "";
  };
  for (let found = tokens.exec(json); found; found = tokens.exec(json)) {
    const [token] = found;
    if (token === '"') {
      tokens.lastIndex = endOfString(json, found.index);
      text += json.slice(found.index, tokens.lastIndex);
    } else if (token === "{" || token === "[") {
      endLine(token);
      depth++;
    } else if (token === "}" || token === "]") {
      endLine();
      depth--;
      text = token;
    } else if (token === ",") {
      endLine(token);
    } else {
      text += token === ":" ? ": " : token.replace(/\s+/, "");
    }
  }
  endLine();
  return lines;
}

/** Deeper lines get no more room, which would grow with the square of the depth. */
export const DEEPEST_INDENT = 30;

export function indented(json: string): string {
  return linesOfJson(json)
    .map(({ depth, text }) => "  ".repeat(Math.min(depth, DEEPEST_INDENT)) + text)
    .join("\n");
}
