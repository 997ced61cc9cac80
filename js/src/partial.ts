import type * as core from "#core";
import { parseValue } from "./json.js";
import { Kept } from "./memory.js";

/** `T` with any part missing, or a string not yet finished. */
export type SoFar<T> = T extends string
  ? string
  : T extends readonly (infer Item)[]
    ? SoFar<Item>[]
    : T extends object
      ? { [Key in keyof T]?: SoFar<T[Key]> }
      : T;

/** Follows arguments or a structured output as they stream in. */
export class PartialValue<T> {
  #text = "";
  #half = "";
  readonly #native: Kept<core.Partial>;
  readonly #decode: (text: string) => T;

  /** @internal */
  constructor(start: () => core.Partial, decode: (text: string) => T) {
    this.#decode = decode;
    this.#native = new Kept(() => {
      const partial = start();
      partial.push(this.#text);
      return partial;
    }, 0);
    this.push("");
  }

  /** Takes the next piece of the model's text. */
  push(piece: string | null | undefined): this {
    // Half of a surrogate pair cannot cross into the module, so it waits for the other.
    const whole = this.#half + (piece ?? "");
    this.#half = /[\uD800-\uDBFF]/.test(whole.at(-1) ?? "") ? whole.slice(-1) : "";
    const text = whole.slice(0, whole.length - this.#half.length);
    this.#native.use((partial) => partial.push(text));
    this.#native.grow(text.length);
    this.#text += text;
    return this;
  }

  /** What has come so far, in the source's terms. It is for display, and is not validated. */
  get value(): SoFar<T> | undefined {
    const text = this.#native.use((partial) => partial.value());
    return text === undefined ? undefined : parseValue(text);
  }

  /** Decodes the whole text. */
  finish(): T {
    return this.#decode(this.#text + this.#half);
  }
}
