import type * as core from "#core";
import { asText, parseOutgoing, parseSchemas, parseValue, stringifyArguments } from "./json.js";
import { Kept } from "./memory.js";
import { PartialValue } from "./partial.js";
import { bytesOf } from "./response.js";
import {
  type ApiOptions,
  type Change,
  type ForSdk,
  type Options,
  settingsOf,
  type Target,
} from "./settings.js";
import {
  type Infer,
  isStandard,
  type SchemaSource,
  type StandardSchema,
  textOf,
  validated,
} from "./source.js";

/** One schema, compiled for a target. */
export class Compiled<T = unknown> {
  /** @internal */
  protected readonly native: Kept<core.Schema>;
  readonly #standard: StandardSchema | undefined;
  /** The compiled schema as JSON text, with every digit and in its order. */
  readonly json: string;

  /** @internal */
  constructor(source: SchemaSource, target: Target, options: ApiOptions, isOutput = false) {
    const [text, settings] = [textOf(source), settingsOf(target, options)];
    this.#standard = isStandard(source) && options.validate !== false ? source : undefined;
    this.native = new Kept((core) => new core.Schema(text, settings, isOutput), text.length);
    this.json = this.native.use((schema) => schema.schema());
  }

  /** What to send to the provider. */
  get schema(): Record<string, unknown> {
    return parseSchemas(this.json);
  }

  /** Whether to ask the provider for strict mode. */
  get isStrict(): boolean {
    return this.native.use((schema) => schema.is_strict());
  }

  /** Every rewrite and loss. */
  get changes(): Change[] {
    return JSON.parse(this.native.use((schema) => schema.changes()));
  }

  /** Restores, repairs and validates the model's text, or the value that an SDK made of it. */
  decode(answer: unknown): T {
    const text = asText(answer);
    return this.typed(this.native.use((schema) => schema.decode(text)));
  }

  /** The reverse of `decode`: what a model would have sent. */
  encode(value: unknown): unknown {
    const text = stringifyArguments(value);
    return parseOutgoing(this.native.use((schema) => schema.encode(text)));
  }

  /** Starts to follow a text that streams in. */
  partial(): PartialValue<T> {
    return new PartialValue(
      () => this.native.use((schema) => schema.partial()),
      (text) => this.decode(text),
    );
  }

  /** @internal */
  protected typed(json: string): T {
    return validated(this.#standard, parseValue(json), null) as T;
  }
}

/** A structured output. */
export class Output<T = unknown> extends Compiled<T> {
  /** What to add to the request. With only a JSON mode, that includes system text. */
  get fields(): ForSdk {
    return parseSchemas(this.native.use((schema) => schema.fields()) ?? "{}");
  }

  /** Text that states the schema, on a target whose model is not shown it as a schema. */
  get prompt(): string | undefined {
    return this.native.use((schema) => schema.prompt());
  }

  /** Like `decode`, for an SDK's response or a raw body. A refusal, and an answer that was cut off, throw. */
  read(response: unknown): T {
    const body = bytesOf(response);
    return this.typed(this.native.use((schema) => schema.decode_response(body)) ?? "null");
  }
}

/** Compiles one tool's parameters, for those who build requests themselves. */
export function compileSchema<Schema extends SchemaSource>(
  schema: Schema,
  target: Target,
  options: Options = {},
): Compiled<Infer<Schema>> {
  return new Compiled(schema, target, options);
}

/** Compiles the schema of a structured output. */
export function compileOutput<Schema extends SchemaSource>(
  schema: Schema,
  target: Target,
  options: ApiOptions = {},
): Output<Infer<Schema>> {
  return new Output(schema, target, options, true);
}
