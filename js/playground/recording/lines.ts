// Goes through a file of any size, and holds only one of its lines at a time.

export interface FileLine {
  /** From 1. */
  number: number;
  /** In bytes, so that the line can be read again when it is chosen. */
  start: number;
  end: number;
  /** Missing for a line that is longer than a string can be. */
  text?: string;
}

const NEWLINE = 10;
const CHUNK_BYTES = 4 << 20;
const LONGEST_LINE = 500_000_000;

export async function* linesOf(file: Blob): AsyncGenerator<FileLine> {
  const decoder = new TextDecoder();
  let [number, start] = [1, 0];
  const reread = async (end: number) =>
    end - start > LONGEST_LINE ? undefined : await file.slice(start, end).text();
  for (let offset = 0; offset < file.size; offset += CHUNK_BYTES) {
    const chunk = new Uint8Array(await file.slice(offset, offset + CHUNK_BYTES).arrayBuffer());
    for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) {
      const end = offset + at;
      const text =
        start >= offset ? decoder.decode(chunk.subarray(start - offset, at)) : await reread(end);
      yield { number: number++, start, end, text };
      start = end + 1;
    }
  }
  if (start < file.size) yield { number, start, end: file.size, text: await reread(file.size) };
}
