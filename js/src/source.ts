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

/** A list of tools in MCP's or any API's form, the AI SDK's map of tools, an OpenAPI document, or a text. */
export type ToolsSource = string | object;

/** The keys under which a tool may have a Standard Schema, or shorthand. */
const SCHEMA_KEYS = [
  "inputSchema",
  "parameters",
  "input_schema",
  "parametersJsonSchema",
  "outputSchema",
];
const AI_SDK_SCHEMA = Symbol.for("vercel.ai.schema");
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

/** The AI SDK's map from names to tools as a list, if it has schemas that are no plain data. */
function listed(source: object): object {
  const isLive = (schema: unknown) =>
    isStandard(schema) || typeof schema === "function" || AI_SDK_SCHEMA in Object(schema);
  const isTool = (tool: Record<string, unknown>) => SCHEMA_KEYS.some((key) => isLive(tool[key]));
  const tools = Object.values(source);
  // One declaration may leave out the `type` beside its `function`.
  const isDeclaration = typeof Object(source).function?.name === "string";
  if (Array.isArray(source) || isDeclaration || !tools.every(isData) || !tools.some(isTool))
    return source;
  // The AI SDK shows a model neither of these two schemas, so they need have no JSON form.
  return Object.entries(source).map(([name, { type, contextSchema, outputSchema, ...tool }]) => {
    const refusal = (cause: string) => {
      const message = `tool \`${name}\`: ${cause}`;
      return new ToolwireError({ code: "unsupported-source", message, tool: name });
    };
    if (String(type).startsWith("provider"))
      throw refusal("only the AI SDK can declare a provider's own tool; leave it out");
    if (typeof tool.description === "function")
      throw refusal("its description is a function; give the text");
    return { ...tool, name };
  });
}

/** What the AI SDK's `jsonSchema`, `zodSchema` and `lazySchema` give, as a Standard Schema. */
function unwrapped(given: unknown): unknown {
  const schema = typeof given === "function" && !isStandard(given) ? given() : given;
  if (!(AI_SDK_SCHEMA in Object(schema))) return schema;
  const input = () => {
    if (typeof schema.jsonSchema?.then === "function") throw new Error("it is only promised");
    return schema.jsonSchema;
  };
  const validate = (value: unknown) => {
    const verdict = schema.validate(value);
    if (verdict instanceof Promise) return verdict;
    return verdict.success ? { value: verdict.value } : { issues: [verdict.error] };
  };
  const own = schema.validate ? { validate } : {};
  return { "~standard": { vendor: "AI SDK", jsonSchema: { input }, ...own } };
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
      const name = String(fields.name);
      const schema = unwrapped(fields[key]);
      try {
        fields[key] = isStandard(schema) ? jsonSchemaOf(schema) : schema;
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
  return [textOf(isData(source) ? plain(listed(source as object)) : source), standard];
}
