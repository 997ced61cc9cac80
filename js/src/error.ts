/** One thing that is wrong with a value. */
export interface Problem {
  /** A JSON Pointer into the value, in the source's terms. */
  path: string;
  message: string;
}

/** The fields of an error, as the core writes them. */
export interface ErrorFields {
  code: string;
  message: string;
  tool?: string | null;
  path?: string | null;
  feedback?: string;
  problems?: readonly Problem[];
  line?: number | null;
  column?: number | null;
}

/** A schema, a call or a response that toolwire cannot take. */
export class ToolwireError extends Error {
  override readonly name = "ToolwireError";
  /** A stable name, such as `invalid-arguments` or `truncated`. */
  readonly code: string;
  readonly tool: string | null;
  /** A JSON Pointer to the first fault, in the source's terms. */
  readonly path: string | null;
  /** What to tell the model, in the names that it was shown. */
  readonly feedback: string;
  /** What is wrong with a value, place by place. */
  readonly problems: readonly Problem[];
  /** From 1, for a fault in a text. */
  readonly line: number | null;
  readonly column: number | null;

  constructor(fields: ErrorFields, options?: ErrorOptions) {
    super(fields.message, options);
    this.code = fields.code;
    this.tool = fields.tool ?? null;
    this.path = fields.path ?? null;
    this.feedback = fields.feedback ?? fields.message;
    this.problems = fields.problems ?? [];
    this.line = fields.line ?? null;
    this.column = fields.column ?? null;
  }
}
