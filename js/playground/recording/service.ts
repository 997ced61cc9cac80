// The worker's part: it goes through a file once for the list, and reads a line again when it is chosen.

import { type Comparison, compare, type Direction } from "./comparison";
import { readLine, type Skipped } from "./format";
import { linesOf } from "./lines";
import { type Summary, summaryOf } from "./summary";

export interface Choice {
  start: number;
  end: number;
  direction?: Direction;
  attempt?: number;
}

/** Without a choice it asks for the list. */
export interface Question {
  file: File;
  choice?: Choice;
}

export interface Listing {
  kind: "listing";
  summaries: Summary[];
  skipped: Record<Skipped, number>;
}

export type RecordingReply =
  | Listing
  | { kind: "progress"; percent: number }
  | { kind: "comparison"; comparison: Comparison }
  | { kind: "failure"; message: string };

const reply = (message: RecordingReply) => postMessage(message);

async function list(file: File): Promise<Listing> {
  const summaries: Summary[] = [];
  const skipped = { blank: 0, cut: 0, later: 0, log: 0, other: 0 };
  let told = 0;
  for await (const { number, start, end, text } of linesOf(file)) {
    const read = text === undefined ? "other" : readLine(text);
    if (typeof read === "string") skipped[read]++;
    else summaries.push(summaryOf(read, { line: number, start, end }));
    const percent = Math.floor((100 * end) / file.size);
    if (percent > told) reply({ kind: "progress", percent });
    told = percent;
  }
  return { kind: "listing", summaries, skipped };
}

async function show(file: File, { start, end, direction, attempt }: Choice): Promise<Comparison> {
  const exchange = readLine(await file.slice(start, end).text());
  if (typeof exchange === "string") throw new DOMException("the line is another one now");
  return compare(exchange, direction, attempt);
}

export async function answer({ file, choice }: Question): Promise<void> {
  try {
    reply(choice ? { kind: "comparison", comparison: await show(file, choice) } : await list(file));
  } catch (error) {
    // A browser refuses to read a file that has changed since it was chosen.
    const message =
      error instanceof DOMException
        ? "The file cannot be read, or has changed. Open it again, or open a copy if it is still being recorded."
        : `This cannot be shown: ${error}`;
    reply({ kind: "failure", message });
  }
}
