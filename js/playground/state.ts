// The page's state, and its form in a link. A link's fragment is never sent to a server.

export interface State {
  source: string;
  target: string;
  /** The model's text. */
  call: string;
  /** The tool that bare arguments are for. By default it is the first. */
  tool?: string;
  /** The target that was chosen when the call was written. By default it is `target`. */
  writtenFor?: string;
}

/** Starts a fragment, so that a later form can be told from this one. */
const VERSION = "#1:";
/** A short link could otherwise unpack to any size. */
export const MOST_CHARACTERS = 5_000_000;

export async function toFragment(state: State): Promise<string> {
  const packed = new Blob([JSON.stringify(state)])
    .stream()
    .pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(packed).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return VERSION + base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** It throws for a link that is damaged. */
export async function fromFragment(fragment: string): Promise<State> {
  if (!fragment.startsWith(VERSION)) throw new Error("the link is of another form");
  const base64 = fragment.slice(VERSION.length).replaceAll("-", "+").replaceAll("_", "/");
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const reader = unpacked.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    text += read.value;
    if (text.length > 3 * MOST_CHARACTERS) throw new Error("the link is too large");
  }
  const { source, target, call, tool, writtenFor } = JSON.parse(text);
  if ([source, target, call, tool ?? "", writtenFor ?? ""].some((one) => typeof one !== "string"))
    throw new Error("the link lacks a part");
  return { source, target, call, tool, writtenFor };
}
