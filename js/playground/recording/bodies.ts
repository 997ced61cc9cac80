// Lays a body out for reading: JSON, server-sent events, JSON lines, or anything else as it is.

import { isJson, type Line, linesOfJson } from "../layout";
import type { Body } from "./format";

/** A longer string, such as a prompt, is broken after each `\n`, so that its lines are compared. */
const LONGEST_WHOLE_STRING = 200;

const plain = (text: string): Line => ({ depth: 0, text });

function laidOut(text: string): Line[] {
  if (!isJson(text)) return text.split("\n").map(plain);
  return linesOfJson(text).flatMap((line) => {
    if (line.text.length <= LONGEST_WHOLE_STRING) return line;
    const pieces = line.text
      .replace(/\\./g, (pair) => (pair === "\\n" ? "\\n\n" : pair))
      .split("\n");
    return pieces.map((text, at) =>
      at ? { depth: line.depth + 1, text, continues: true } : { ...line, text },
    );
  });
}

function linesOfStream(text: string): Line[] {
  const parts: Line[][] = [];
  // An event's data may take several lines.
  let data: string[] = [];
  const endData = () => {
    if (data.length > 0) parts.push(laidOut(data.join("\n")));
    data = [];
  };
  for (const line of text.split(/\r\n?|\n/)) {
    if (line.startsWith("data:")) {
      data.push(line.replace(/^data: ?/, ""));
      continue;
    }
    endData();
    if (line) parts.push(line.startsWith("{") ? laidOut(line) : [plain(line)]);
  }
  endData();
  return parts.flat();
}

/** A stream that broke off within a character is not UTF-8, and yet is worth reading. */
function decoded(base64: string): string {
  try {
    return new TextDecoder().decode(
      Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0)),
    );
  } catch {
    return base64;
  }
}

export function linesOfBody(body: Body): Line[] {
  const text = typeof body === "string" ? body.replace(/^\uFEFF/, "") : decoded(body.base64);
  const lines = isJson(text) ? laidOut(text) : linesOfStream(text);
  return lines.length > 0 ? lines : [plain("")];
}
