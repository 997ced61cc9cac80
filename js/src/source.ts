// Turns what the user has into the text that the core reads.

import { ToolwireError } from "./error.js";
import { parseOutgoing, stringify, stringifyWith } from "./json.js";
import { inCore } from "./memory.js";
import { coreOptions, type Options } from "./settings.js";

type Issue = {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
};
type Verdict = { readonly value?: unknown; readonly issues?: readonly Issue[] | undefined };

/** A schema of zod 4, or of any library that has Standard Schema and Standard JSON Schema. */
export interface StandardSchema<Output = unknown> {
  readonly "~standard": {
    readonly vendor: string;
    readonly types?: { readonly output: Output } | undefined;
    readonly validate?: (value: unknown) => Verdict | Promise<Verdict>;
    readonly jsonSchema?: { readonly input: (options: { target: "draft-2020-12" }) => object };
  };
}

/** JSON Schema, a text (JSON, YAML or shorthand such as `"city, nights? int"`), or a Standard Schema. */
export type SchemaSource = string | object;

/** The type of the values that a schema gives, or `Otherwise` if it does not tell. */
export type Infer<Schema, Otherwise = unknown> =
  Schema extends StandardSchema<infer Output> ? Output : Otherwise;

/** A list of tools in MCP's or any API's form, an OpenAPI document, or the text of either. */
export type ToolsSource = string | object;

/** The keys under which a tool may have a Standard Schema, or shorthand. */
const SCHEMA_KEYS = [
  "inputSchema",
  "parameters",
  "input_schema",
  "parametersJsonSchema",
  "outputSchema",
];
/** How deep a tool may stand in a request, a namespace and the lists between. */
const DEEPEST_TOOL = 6;

export function isStandard(schema: unknown): schema is StandardSchema {
  return Object(schema) === schema && "~standard" in (schema as object);
}

/** Whether it is a list or an object, and not bytes, a promise or the like. */
function isData(source: unknown): boolean {
  return Array.isArray(source) || Object.prototype.toString.call(source) === "[object Object]";
}

export function textOf(source: unknown): string {
  if (typeof source !== "string" && !isStandard(source) && !isData(source)) {
    const got = Object.prototype.toString.call(source).slice(8, -1);
    throw new ToolwireError({
      code: "unsupported-source",
      message: `expected a text or an object, got ${got}`,
    });
  }
  if (typeof source === "string") return source;
  const plain = isStandard(source) ? jsonSchemaOf(source) : source;
  const text = stringify(plain);
  // Looking at every part is slow, and is needed only if the text has such a library's insides.
  return /"(_?def|~standard)":/.test(text) ? stringifyWith(plain, refuseStandard) : text;
}

function refuseStandard(part: unknown): void {
  if (isStandard(part)) {
    const message = `a ${part["~standard"].vendor} schema must be a tool's whole schema, as in [{ name, inputSchema }]`;
    throw new ToolwireError({ code: "unsupported-source", message });
  }
}

function jsonSchemaOf(schema: StandardSchema): object {
  const { jsonSchema, vendor } = schema["~standard"];
  try {
    if (!jsonSchema) throw new Error("it lacks Standard JSON Schema, which zod has from 4.2");
    return jsonSchema.input({ target: "draft-2020-12" });
  } catch (cause) {
    const message = `this ${vendor} schema has no JSON Schema: ${cause instanceof Error ? cause.message : cause}`;
    throw new ToolwireError({ code: "unsupported-source", message }, { cause });
  }
}

/** The text of some tools, and the Standard Schemas of their arguments by the tools' names. */
export function readTools(
  source: ToolsSource,
  options: Options,
): [string, Map<string, StandardSchema | undefined>] {
  const standard = new Map<string, StandardSchema | undefined>();
  const written = stringify(coreOptions(options));
  const plain = (tool: unknown, depth = 0): unknown => {
    if (typeof tool !== "object" || !tool || isStandard(tool) || depth > DEEPEST_TOOL) return tool;
    if (Array.isArray(tool)) return tool.map((one) => plain(one, depth + 1));
    const fields = { ...(tool as Record<string, unknown>) };
    for (const key of SCHEMA_KEYS.filter((key) => "name" in fields && key in fields)) {
      const schema = fields[key];
      const name = String(fields.name);
      try {
        if (isStandard(schema)) fields[key] = jsonSchemaOf(schema);
        if (typeof schema === "string")
          fields[key] = parseOutgoing(inCore((core) => core.as_json_schema(schema, written)));
      } catch (cause) {
        if (!(cause instanceof ToolwireError)) throw cause;
        throw new ToolwireError(
          { ...cause, tool: name, message: `tool \`${name}\`: ${cause.message}` },
          { cause },
        );
      }
      // Of two tools with one name, the core keeps the first.
      if (key !== "outputSchema" && !standard.has(name))
        standard.set(name, isStandard(schema) ? schema : undefined);
    }
    for (const key of ["tools", "function", "functionDeclarations"].filter(
      (key) => key in fields,
    )) {
      fields[key] = plain(fields[key], depth + 1);
    }
    return fields;
  };
  if (isStandard(source)) standard.set("", source);
  return [textOf(isData(source) ? plain(source) : source), standard];
}

/** Runs the schema's own defaults, refinements and transforms, which its type takes for granted. */
export function validated(
  schema: StandardSchema | undefined,
  value: unknown,
  tool: string | null,
): unknown {
  const verdict = schema?.["~standard"].validate?.(value) ?? { value };
  if (verdict instanceof Promise) {
    verdict.catch(() => {});
    const message = "the schema validates asynchronously, or a check in it threw";
    throw new ToolwireError({ code: "unsupported-source", message, tool });
  }
  if (!verdict.issues) return verdict.value;
  const step = (one: PropertyKey | { key: PropertyKey }) =>
    `/${String(typeof one === "object" ? one.key : one)
      .replaceAll("~", "~0")
      .replaceAll("/", "~1")}`;
  const faults = verdict.issues.map(
    ({ path = [], message }) => [path.map(step).join(""), message] as const,
  );
  const message = faults.map(([path, text]) => (path ? `${path}: ${text}` : text)).join("\n");
  throw new ToolwireError({ code: "invalid-arguments", message, tool, path: faults[0]?.[0] });
}
