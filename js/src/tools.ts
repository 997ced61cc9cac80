import type * as core from "#core";
import type { Declarations } from "./declarations.js";
import { type ErrorFields, ToolwireError } from "./error.js";
import {
  asText,
  parseOutgoing,
  parseSchemas,
  parseValue,
  stringifyArguments,
  stringifyWith,
} from "./json.js";
import { Kept } from "./memory.js";
import { PartialValue } from "./partial.js";
import {
  type Answer,
  type Call,
  checked,
  type ModelResponse,
  ResponseStream,
  resultOf,
} from "./response.js";
import {
  type Api,
  type ApiOptions,
  type Change,
  type Checked,
  type ForSdk,
  settingsOf,
  type Target,
  type UsualApi,
} from "./settings.js";
import { type Infer, readTools, type StandardSchema, type ToolsSource } from "./source.js";
import { validated, withSecondOpinion } from "./standard.js";

type Untyped = Record<string, unknown>;

/** A call whose arguments are restored and valid. */
export interface Decoded<Name extends string = string, Arguments = Untyped> {
  /** The tool's name, as its author gave it. */
  name: Name;
  arguments: Arguments;
  repairs: { code: string; path: string }[];
}

type DecodedFor<Tool> = Tool extends { function: infer Inner }
  ? DecodedFor<Inner>
  : Tool extends { name: infer Name extends string }
    ? Decoded<Name, ArgumentsOf<Tool>>
    : Decoded;

type ArgumentsOf<Tool> = Tool extends
  | { inputSchema: infer Schema }
  | { parameters: infer Schema }
  | { input_schema: infer Schema }
  ? InferAmong<Schema>
  : Untyped;

/** The AI SDK types a tool's schema as a union, of which one member is a Standard Schema. */
type InferAmong<Schema> = [Infer<Schema, never>] extends [never] ? Untyped : Infer<Schema, never>;

type DecodedIn<Map> = {
  [Name in keyof Map & string]: Decoded<Name, ArgumentsOf<Map[Name]>>;
}[keyof Map & string];

/** A union with a member for each tool of a list or a map, so that `name` tells the type of `arguments`. */
export type DecodedOf<Source> = 0 extends 1 & Source
  ? Decoded
  : Source extends readonly (infer Tool)[]
    ? unknown extends Tool
      ? Decoded
      : DecodedFor<Tool>
    : Source extends Record<string, { inputSchema: unknown }>
      ? DecodedIn<Source>
      : Decoded;

export interface ToolsOptions extends ApiOptions {
  /** Also reads calls that the model wrote as text. Text that it merely repeats can look like one. */
  textCalls?: boolean;
  /** Cuts each result's text at this size, and says so in the result. */
  maxTextBytes?: number;
}

/** The tools of a request, compiled for one target. */
export class Tools<D extends Decoded<string, unknown> = Decoded, Sent = ForSdk> {
  readonly api: Api;
  /** Why some tools were set aside, and what is wrong with the request as a whole. */
  readonly errors: ToolwireError[];
  /** @internal */
  readonly native: Kept<core.Tools>;
  /** The same without validation, made only if it is needed. */
  readonly #unchecked: Kept<core.Tools>;
  readonly #standard: Map<string, StandardSchema | undefined>;
  readonly #options: ToolsOptions;

  /** @internal */
  constructor(
    source: ToolsSource,
    target: Target,
    { textCalls, maxTextBytes, api, ...options }: ToolsOptions,
  ) {
    const [text, standard] = readTools(source, options);
    const settings = settingsOf(target, { api, ...options });
    this.native = new Kept((core) => new core.Tools(text, settings), text.length);
    const lenient = settingsOf(target, { api, ...options, validate: false });
    this.#unchecked = new Kept((core) => new core.Tools(text, lenient), text.length);
    this.#standard = options.validate === false ? new Map() : standard;
    this.#options = { textCalls, maxTextBytes: maxTextBytes && Math.min(maxTextBytes, 2 ** 31) };
    const [own, errors] = this.native.use((tools) => [tools.api(), tools.errors()] as const);
    this.api = own as Api;
    this.errors = JSON.parse(errors).map((fields: ErrorFields) => new ToolwireError(fields));
  }

  /** The value of the request's `tools` field. Each use gives a new copy. */
  get declarations(): Sent {
    return parseSchemas(this.native.use((tools) => tools.declarations(false)));
  }

  /** The same as JSON text, as the command line prints it: with every digit, and in its order. */
  get json(): string {
    return this.native.use((tools) => tools.declarations(true));
  }

  /** The name of each tool, and the one that the model sees. */
  get names(): { name: D["name"]; wireName: string }[] {
    return JSON.parse(this.native.use((tools) => tools.names()));
  }

  /** Every rewrite and loss. */
  get changes(): Change[] {
    return JSON.parse(this.native.use((tools) => tools.changes()));
  }

  /** The tools and the choice, where the API wants them. */
  fields(choice: "auto" | "none" | "required" | { tool: D["name"] } = "auto"): ForSdk {
    const name = typeof choice === "string" ? choice : String(choice.tool);
    return parseSchemas(this.native.use((tools) => tools.fields(name, name !== choice)));
  }

  /** Finds a call's tool, and restores, repairs and validates its arguments. */
  decode(name: string, text: unknown): D;
  decode(call: Call): D;
  decode(first: string | Call, text?: unknown): D {
    const call: Call =
      Object(first) === first ? checked(first as Call) : { name: first as string, arguments: text };
    if (call.mayBeRounded) {
      const message =
        "an integer past 2^53 was parsed as a number; give `read` the response's text";
      throw new ToolwireError({
        code: "inexact-number",
        message,
        tool: call.name,
        feedback: "An integer is too large to be read exactly.",
      });
    }
    const [name, sent, namespace] = [
      String(call.name),
      asText(call.arguments),
      String(call.namespace ?? ""),
    ];
    const isComplete = call.isComplete ?? true;
    const decode = (takesInvalid: boolean) => () => {
      const decoded = parseValue<D>(
        this.native.use((tools) => tools.decode(name, sent, namespace, isComplete, takesInvalid)),
      );
      const schema = this.#schemaOf(decoded.name);
      return { ...decoded, arguments: validated(schema, decoded.arguments, decoded.name) };
    };
    return withSecondOpinion((tool) => this.#schemaOf(tool), decode(false), decode(true));
  }

  #schemaOf(tool: string | null): StandardSchema | undefined {
    return this.#standard.get(tool ?? "") ?? this.#standard.get("");
  }

  /** The reverse of `decode`: the call as a model would have sent it. */
  encode(name: D["name"], value: unknown): { name: string; arguments: ForSdk } {
    const text = stringifyArguments(value);
    const encode = (native: Kept<core.Tools>): { name: string; arguments: ForSdk } =>
      parseOutgoing(native.use((tools) => tools.encode(String(name), text)));
    const lenient = () => {
      validated(this.#schemaOf(name), value, name);
      return encode(this.#unchecked);
    };
    return withSecondOpinion(
      () => this.#schemaOf(name),
      () => encode(this.native),
      lenient,
    );
  }

  /** Starts to follow the arguments of a call to the tool that the model knows by this name. */
  partial(name: string): PartialValue<D["arguments"]> {
    const start = () => this.native.use((tools) => tools.partial(String(name)));
    return new PartialValue(start, (text) => this.decode(name, text).arguments);
  }

  /** Reads an SDK's response, a list of its events, or a raw body. */
  read(response: unknown): ModelResponse {
    const stream = this.stream();
    stream.push(response);
    return stream.finish();
  }

  /** Starts to read a response as it arrives. */
  stream(): ResponseStream {
    return new ResponseStream(() =>
      this.native.use((tools) => tools.stream(this.#options.textCalls ?? false)),
    );
  }

  /**
   * The messages that answer a turn's calls. The model reads an `error` that is a string or comes
   * from `decode`. For any other it gets fixed text.
   */
  reply(answers: readonly Answer[]): ForSdk[] {
    const rows = stringifyWith(
      answers.map((answer) => [
        { ...checked(answer.call), arguments: undefined },
        resultOf(answer),
      ]),
      () => {},
    );
    return parseOutgoing(this.native.use((tools) => tools.reply(rows, this.#options.maxTextBytes)));
  }
}

/**
 * Compiles tools for a target. A tool's schema may be JSON Schema, shorthand or a Standard Schema.
 * A fault in shorthand or in a Standard Schema throws. Any other tool that cannot be compiled is set
 * aside, and `errors` says why.
 */
export function compile<
  const Source extends ToolsSource,
  const T extends Target = Target,
  A extends Api = UsualApi<T>,
>(
  source: Source,
  target: Checked<T>,
  options: ToolsOptions & { api?: A } = {},
): Tools<DecodedOf<Source>, Declarations<NoInfer<A>>> {
  return new Tools(source, target as Target, options);
}
