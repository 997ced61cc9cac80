import type * as core from "#core";
import { asText, parseOutgoing, parseSchemas, parseValue, stringifyArguments } from "./json.js";
import { Kept } from "./memory.js";
import { PartialValue } from "./partial.js";
import { bytesOf } from "./response.js";
import {
  type ApiOptions,
  type Change,
  type Checked,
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
} from "./source.js";
import { validated, withSecondOpinion } from "./standard.js";

/** One schema, compiled for a target. */
export class Compiled<T = unknown> {
  /** @internal */
  protected readonly native: Kept<core.Schema>;
  /** The same without validation, made only if it is needed. */
  readonly #unchecked: Kept<core.Schema>;
  readonly #standard: StandardSchema | undefined;
  /** The compiled schema as JSON text, with every digit and in its order. */
  readonly json: string;

  /** @internal */
  constructor(source: SchemaSource, target: Target, options: ApiOptions, isOutput = false) {
    const [text, settings] = [textOf(source), settingsOf(target, options)];
    this.#standard = isStandard(source) && options.validate !== false ? source : undefined;
    this.native = new Kept((core) => new core.Schema(text, settings, isOutput), text.length);
    const lenient = settingsOf(target, { ...options, validate: false });
    this.#unchecked = new Kept((core) => new core.Schema(text, lenient, isOutput), text.length);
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
    const decode = (takesInvalid: boolean) => () => {
      const json = this.native.use((schema) => schema.decode(text, takesInvalid));
      return validated(this.#standard, parseValue(json), null) as T;
    };
    return withSecondOpinion(() => this.#standard, decode(false), decode(true));
  }

  /** The reverse of `decode`: what a model would have sent. */
  encode(value: unknown): unknown {
    const text = stringifyArguments(value);
    const encode = (native: Kept<core.Schema>) =>
      parseOutgoing(native.use((schema) => schema.encode(text)));
    const lenient = () => {
      validated(this.#standard, value, null);
      return encode(this.#unchecked);
    };
    return withSecondOpinion(
      () => this.#standard,
      () => encode(this.native),
      lenient,
    );
  }

  /** Starts to follow a text that streams in. */
  partial(): PartialValue<T> {
    return new PartialValue(
      () => this.native.use((schema) => schema.partial()),
      (text) => this.decode(text),
    );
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
    return this.decode(this.native.use((schema) => schema.answer_in(body)));
  }
}

/** Compiles one tool's parameters, for those who build requests themselves. */
export function compileSchema<Schema extends SchemaSource, const T extends Target = Target>(
  schema: Schema,
  target: Checked<T>,
  options: Options = {},
): Compiled<Infer<Schema>> {
  return new Compiled(schema, target as Target, options);
}

/** Compiles the schema of a structured output. */
export function compileOutput<Schema extends SchemaSource, const T extends Target = Target>(
  schema: Schema,
  target: Checked<T>,
  options: ApiOptions = {},
): Output<Infer<Schema>> {
  return new Output(schema, target as Target, options, true);
}
