// JSON without rounding. An integer that a number cannot hold is a `bigint`.

import { ToolwireError } from "./error.js";

const MAY_BE_LARGE = /[:,[]\s*-?(?:\d{16}|[\d.]+[eE])|^-?\d/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const NUMBER = /^(-?\d+)(?:\.(\d+))?(?:[eE]([+-]?\d+))?$/;
/** An exponent could otherwise ask for any amount of memory. */
const MOST_DIGITS = 600;
/** Marks a string that stands for an integer. No text from outside can know it. */
const MARK = `integer-${Math.random().toString(36).slice(2)}:`;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");
/** In a schema, these keys often hold the limits of 64-bit integers. */
const MAY_BE_NEAR = /^(minimum|maximum|exclusiveMinimum|exclusiveMaximum|default|example)$/;

function inexact(message: string): ToolwireError {
  return new ToolwireError({ code: "inexact-number", message });
}

/** The integer that a token of 2^53 or more stands for. */
function exactly(token: string): bigint {
  const [, whole = "", written = "", exponent = "0"] = NUMBER.exec(token) ?? [];
  const fraction = written.slice(0, written.search(/(?<!0)0*$/));
  const zeros = Number(exponent) - fraction.length;
  if (zeros < 0 || zeros > MOST_DIGITS || (zeros === 0 && token.length > 10 * MOST_DIGITS)) {
    throw inexact(`JavaScript has no value for the number ${token.slice(0, 40)}`);
  }
  return BigInt(whole + fraction + "0".repeat(zeros));
}

function parseWith(
  text: string,
  isKept: (token: string) => boolean,
  revive: (key: string, integer: bigint) => unknown,
): unknown {
  if (!MAY_BE_LARGE.test(text)) return JSON.parse(text);
  const marked = text.replace(STRING_OR_NUMBER, (token) => {
    const isPlain = token[0] === '"' || Math.abs(Number(token)) <= Number.MAX_SAFE_INTEGER;
    return isPlain || isKept(token) ? token : `"${MARK}${exactly(token)}"`;
  });
  return JSON.parse(marked, (key, value) =>
    typeof value === "string" && value.startsWith(MARK)
      ? revive(key, BigInt(value.slice(MARK.length)))
      : value,
  );
}

/** Whether it is like `6.02e23`: a float, of which a number keeps every digit that was written. */
function isFloat(token: string): boolean {
  const digits = (text: string) => text.replace(/[eE].*|[-.]/g, "").replace(/^0+|(?<!0)0+$/g, "");
  return /[eE]/.test(token) && digits(token) === digits(Number(token).toExponential());
}

/** Whether a number is so large that it may have lost digits when it was parsed. */
export function mayBeRounded(value: unknown): value is number {
  return (
    typeof value === "number" &&
    !(Math.abs(value) <= Number.MAX_SAFE_INTEGER || isFloat(String(value)))
  );
}

/** Reads the core's JSON for a value that a program will use. */
export function parseValue<T>(text: string): T {
  return parseWith(text, isFloat, (_, integer) => integer) as T;
}

const isWrittenBack = (token: string) => String(Number(token)) === token || isFloat(token);

/** Reads the core's JSON for a part of a request. A number stays one if it is written back the same. */
export function parseOutgoing<T>(text: string): T {
  return parseWith(text, isWrittenBack, (_, integer) => integer) as T;
}

/**
 * Likewise for schemas, whose bounds and defaults become the nearest number, since no SDK can write
 * a `bigint`. Calls are still validated against the exact bound.
 */
export function parseSchemas<T>(text: string): T {
  return parseWith(text, isWrittenBack, (key, integer) =>
    MAY_BE_NEAR.test(key) ? Number(integer) : integer,
  ) as T;
}

/** Like `JSON.stringify`, but it writes a `bigint` as its digits. */
export function stringify(value: unknown): string {
  try {
    return JSON.stringify(value) ?? "null";
  } catch {
    return stringifyWith(value, () => {});
  }
}

/** For arguments, in which a number that has lost digits or has no form must not pass. */
export function stringifyArguments(value: unknown): string {
  return stringifyWith(value, (part) => {
    if (mayBeRounded(part)) {
      throw inexact(
        `the number ${part} may have been rounded; give the JSON as text, or use a bigint`,
      );
    }
  });
}

/** Shows `inspect` each part of the value. It refuses what would silently become `{}`. */
export function stringifyWith(value: unknown, inspect: (part: unknown) => void): string {
  const replace = (_: string, part: unknown) => {
    inspect(part);
    if (part instanceof Promise || part instanceof Map || part instanceof Set) {
      throw new ToolwireError({
        code: "invalid-json",
        message: `a ${part.constructor.name} has no form in JSON`,
      });
    }
    return typeof part === "bigint" ? `${MARK}${part}` : part;
  };
  try {
    return (JSON.stringify(value, replace) ?? "null").replace(MARKED, "$1");
  } catch (cause) {
    if (cause instanceof ToolwireError) throw cause;
    const message = "the value has no form in JSON: it may contain itself, or be too deep";
    throw new ToolwireError({ code: "invalid-json", message }, { cause });
  }
}

/** The model's text, or the value that an SDK made of it as text again. */
export function asText(value: unknown): string {
  return typeof value === "string" ? value : stringifyArguments(value ?? {});
}
