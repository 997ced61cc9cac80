// A Standard Schema, such as zod's, may refuse any value, and has the last word on a string. JSON Schema cannot say all that it does.

import { ToolwireError } from "./error.js";
import type { StandardSchema } from "./source.js";

/** The errors that an author's schema has caused, and not its JSON Schema. */
const ownRefusals = new WeakSet<ToolwireError>();

/** Runs the schema's own defaults, refinements and transforms, which its type takes for granted. */
export function validated(
  schema: StandardSchema | undefined,
  value: unknown,
  tool: string | null,
): unknown {
  const verdict = schema?.["~standard"].validate?.(value) ?? { value };
  if (verdict instanceof Promise) {
    verdict.catch(() => {});
    const message =
      schema?.["~standard"].vendor === "AI SDK"
        ? "the schema validates asynchronously; in place of `zodSchema(…)`, give zod's own"
        : "the schema validates asynchronously, or a check in it threw";
    throw new ToolwireError({ code: "unsupported-source", message, tool });
  }
  if (!verdict.issues) return verdict.value;
  const step = (one: PropertyKey | { key: PropertyKey }) =>
    `/${String(typeof one === "object" ? one.key : one)
      .replaceAll("~", "~0")
      .replaceAll("/", "~1")}`;
  const problems = verdict.issues.map(({ path = [], message }) => ({
    path: path.map(step).join(""),
    message,
  }));
  const lines = problems.map(({ path, message }) => (path ? `${path}: ${message}` : message));
  const fields = { message: lines.join("\n"), tool, path: problems[0]?.path, problems };
  const refusal = new ToolwireError({ code: "invalid-arguments", ...fields });
  ownRefusals.add(refusal);
  throw refusal;
}

/**
 * Gives what `usual` gives, or else what `lenient` does, if the JSON Schema alone refused the value. That may
 * lack a pattern's flags, or a `trim` before a check. `lenient` must ask the author's own schema.
 */
export function withSecondOpinion<T>(
  schemaOf: (tool: string | null) => StandardSchema | undefined,
  usual: () => T,
  lenient: () => T,
): T {
  try {
    return usual();
  } catch (refusal) {
    const isInvalid = refusal instanceof ToolwireError && refusal.code === "invalid-arguments";
    if (!isInvalid || ownRefusals.has(refusal)) throw refusal;
    if (!schemaOf(refusal.tool)?.["~standard"].validate) throw refusal;
    try {
      return lenient();
    } catch (second) {
      // The first refusal has the better words, unless it blames a place that the author's schema may accept.
      const isRefusal = second instanceof ToolwireError && second.code === "invalid-arguments";
      throw isRefusal && !refusal.problems.every((one) => touches(second, one.path))
        ? second
        : refusal;
    }
  }
}

function touches({ problems }: ToolwireError, path: string): boolean {
  const isWithin = (inner: string, outer: string) => `${inner}/`.startsWith(`${outer}/`);
  return problems.some((own) => isWithin(own.path, path) || isWithin(path, own.path));
}
