import assert from "node:assert/strict";
import { test } from "node:test";
import {
  check,
  compile,
  compileOutput,
  compileSchema,
  explain,
  stringify,
  ToolwireError,
  targets,
} from "toolwire";
import { z } from "zod";
import { chat } from "./provider.js";
import { MEANT, SCHEMA, WIRE } from "./support.js";

const LIST = [{ name: "sky.weather", description: "Tells it.", inputSchema: SCHEMA }];

test("a call is restored, repaired and encoded again", () => {
  const tools = compile(LIST, "openai-strict");
  assert.deepEqual(
    [tools.declarations[0].name, tools.declarations[0].strict],
    ["sky_weather", true],
  );
  const call = tools.decode("sky_weather", `${JSON.stringify(WIRE).slice(0, -1)},}`);
  assert.deepEqual(call, {
    name: "sky.weather",
    arguments: MEANT,
    repairs: [{ code: "trailing-comma", path: "" }],
  });
  assert.deepEqual(tools.encode(call.name, call.arguments), {
    name: "sky_weather",
    arguments: WIRE,
  });
  assert.deepEqual(tools.decode("sky_weather", WIRE).arguments, MEANT);
  assert.deepEqual(tools.fields({ tool: "sky.weather" }).tool_choice, {
    type: "function",
    name: "sky_weather",
  });
  assert.match(explain(tools.changes[0].code), /another name/);
});

test("an error has a code, a path and feedback", () => {
  const tools = compile(LIST, "anthropic");
  assert.throws(() => tools.decode("sky_weather", '{"city": [1, 2], "units": {}}'), {
    name: "ToolwireError",
    code: "invalid-arguments",
    path: "/city",
    tool: "sky.weather",
    feedback: /expected a string/,
  });
  assert.throws(() => tools.decode("sky_weather", '{"city": "Os'), { code: "truncated" });
  assert.throws(() => tools.decode({ name: "sky_weather", arguments: MEANT, isComplete: false }), {
    code: "truncated",
  });
  assert.throws(() => compile('[\n{"name" 1}]', "openai"), { line: 2, column: 9 });
  assert.throws(() => compile(LIST, "opnai"), { code: "unknown-target", message: /`openai`/ });
  assert.throws(() => compile(LIST, "openai", { repiar: false }), { code: "invalid-options" });
  const broken = compile([...LIST, { name: "b", inputSchema: { $ref: "#/gone" } }], "openai");
  assert.deepEqual(
    [broken.names.length, broken.errors.map(({ code }) => code)],
    [1, ["dangling-ref"]],
  );
});

test("a target may be chosen by the model, or be a file", () => {
  assert.equal(compile(LIST, { model: "claude-sonnet-5" }).api, "anthropic");
  assert.equal(compile(LIST, { file: 'version = 1\nextends = "gemini"' }).api, "gemini");
  assert.ok(targets().every(({ name, api }) => compile(LIST, name).api === api));
});

test("shorthand and zod are schemas, and zod's own rules run", () => {
  const even = z.number().refine((n) => n % 2 === 0, "must be even");
  const trip = z.object({
    units: z.record(z.string(), z.string()),
    nights: even.default(2),
    city: z.string().transform((city) => city.toUpperCase()),
  });
  const tools = compile(
    [
      { name: "a", parameters: "n int" },
      { name: "b", inputSchema: trip },
    ],
    "openai-strict",
  );
  assert.deepEqual(tools.decode("a", '{"n": "1"}').arguments, { n: 1 });
  assert.deepEqual(tools.decode("b", { ...WIRE, nights: null }).arguments, {
    ...MEANT,
    city: "OSLO",
    nights: 2,
  });
  assert.throws(() => tools.decode("b", { ...WIRE, nights: 3 }), {
    code: "invalid-arguments",
    path: "/nights",
    feedback: /even/,
  });
  assert.throws(() => compileSchema(z.object({ at: z.date() }), "openai"), {
    code: "unsupported-source",
  });
});

test("no integer is rounded", () => {
  const any = compileSchema("id int, n? any", "openai");
  const text =
    '{"id":9007199254740993,"n":[-12345678901234567890,"9007199254740993",1.5,6.02e+23]}';
  assert.deepEqual(any.decode(text), {
    id: 9007199254740993n,
    n: [-12345678901234567890n, "9007199254740993", 1.5, 6.02e23],
  });
  assert.equal(stringify(any.encode(any.decode(text))), text);
  assert.deepEqual(
    ["9007199254740993.0", "9.007199254740993e15"].map((id) => any.decode(`{"id": ${id}}`).id),
    [9007199254740993n, 9007199254740993n],
  );
  assert.throws(() => any.decode(JSON.parse(text)), { code: "inexact-number" });
  assert.throws(() => any.decode('{"id": 1, "n": 1e999}'), { code: "inexact-number" });

  const bounded = compileSchema(
    '{"properties": {"n": {"type": "integer", "maximum": 9223372036854775807}}}',
    "openai",
  );
  assert.ok(bounded.json.includes("9223372036854775807") && JSON.stringify(bounded.schema));
  assert.throws(() => bounded.decode('{"n": 9223372036854775808}'), { code: "invalid-arguments" });
});

test("a key called __proto__ is only a key", () => {
  const decoded = compileSchema("n int, more {}", "openai").decode(
    '{"n": 9007199254740993, "more": {"__proto__": {"a": 1}}}',
  );
  assert.deepEqual([Object.keys(decoded.more), decoded.more.a], [["__proto__"], undefined]);
});

test("a structured output is followed as it streams in", () => {
  const output = compileOutput(z.array(z.object({ title: z.string() })), "openai-strict", {
    api: "openai-chat",
  });
  assert.equal(output.fields.response_format.json_schema.strict, true);
  const partial = output.partial();
  assert.equal(partial.value, undefined);
  assert.deepEqual(partial.push('{"items": [{"title": "Stal\ud83c').value, [{ title: "Stal" }]);
  assert.deepEqual(partial.push('\udfac"}]}').finish(), [{ title: "Stal🎬" }]);
  assert.deepEqual(output.read(chat(null, { said: '{"items": []}' })[0]), []);
  assert.throws(() => output.read(chat(null, { said: '{"items": []}', reason: "length" })[0]), {
    code: "truncated",
  });
});

test("a response is read whole, in events, or with calls in its text", () => {
  const tools = compile(LIST, "openai-strict", { api: "openai-chat", textCalls: true });
  const [body, events] = chat(JSON.stringify(WIRE), { name: "sky_weather" });
  const [written] = chat(null, {
    said: `<tool_call>${JSON.stringify({ name: "sky_weather", arguments: WIRE })}</tool_call>`,
  });
  for (const received of [body, JSON.stringify(body), events, written]) {
    const { calls, turn } = tools.read(received);
    assert.deepEqual([tools.decode(calls[0]).arguments, turn[0].role], [MEANT, "assistant"]);
  }
  const stream = tools.stream();
  assert.deepEqual(
    events.flatMap((event) => stream.push(event)).map(({ kind }) => kind),
    ["call", "arguments", "arguments"],
  );
  assert.throws(() => tools.read(events.slice(0, 2)), { code: "invalid-response" });
});

test("results are written for each API", () => {
  const call = { name: "sky_weather", id: "1" };
  const apis = [
    "openai-chat",
    "openai-responses",
    "anthropic",
    "gemini",
    "gemini-interactions",
    "bedrock",
    "ollama",
    "mistral",
    "cohere",
    "mcp",
    "copilot",
  ];
  for (const api of apis) {
    assert.match(
      stringify(compile(LIST, "portable", { api }).reply([{ call, value: { n: 2n ** 64n } }])),
      /18446744073709551616/,
    );
  }
  const image = { type: "image", data: "iVBORw0KGgo=", mimeType: "image/png" };
  const errors = [
    "No room.",
    new Error("hunter2"),
    new ToolwireError({ code: "truncated", message: "Cut off." }),
  ];
  const [{ content }] = compile(LIST, "anthropic").reply([
    { call, mcp: { content: [image] } },
    ...errors.map((error) => ({ call, error })),
  ]);
  assert.deepEqual(
    content.map((result) => [result.is_error, result.content[0].text ?? result.content[0].type]),
    [
      [undefined, "image"],
      [true, "No room."],
      [true, "The tool failed unexpectedly."],
      [true, "The call was not run: Cut off."],
    ],
  );
  assert.throws(
    () => compile(LIST, "anthropic").reply([{ call: { name: "a" }, value: 1 }]),
    /needs the call's `id`/,
  );
});

test("a finding has its place, if the tools came as text", () => {
  const [found] = check(JSON.stringify(LIST, null, 1), "openai");
  assert.deepEqual(
    [found.rule, found.severity, found.line, found.column, found.length],
    ["tool-name", "error", 3, 3, 6],
  );
  assert.equal(check(LIST, "all")[0].line, null);
});

test("an integer that an SDK has rounded fails its own call, and no other", () => {
  const tools = compile([{ name: "f", inputSchema: "maximum int" }], "anthropic");
  const use = (id, n) =>
    `{"type": "tool_use", "id": "${id}", "name": "f", "input": {"maximum": ${n}}}`;
  const text = `{"content": [${use("a", "1234567890123456789")}, ${use("b", 1)}], "stop_reason": "tool_use"}`;
  const [large, small] = tools.read(JSON.parse(text)).calls;
  assert.throws(() => tools.decode(large), { code: "inexact-number" });
  assert.deepEqual(tools.decode(small).arguments, { maximum: 1 });
  const exact = { maximum: 1234567890123456789n };
  assert.deepEqual(
    [tools.decode(tools.read(text).calls[0]).arguments, tools.encode("f", exact).arguments],
    [exact, exact],
  );
  const numbers = compileSchema("n [number]", "openai").decode(
    '{"n": [9007199254740993e0, 1.7976931348623157e308]}',
  );
  assert.deepEqual(numbers.n, [9007199254740993n, Number.MAX_VALUE]);
});

test("what would be misread is refused", () => {
  const city = z.object({ city: z.string() });
  for (const source of [
    { weather: city },
    [{ name: "a", schema: city }],
    [{ name: "a", inputSchema: city.shape }],
  ]) {
    assert.throws(() => compile(source, "openai"), /must be a tool's whole schema/);
  }
  assert.throws(() => compile([{ name: "a", inputSchema: "n intt" }], "openai"), { tool: "a" });

  const tools = compile(
    [
      { name: "a", inputSchema: "n? int" },
      { name: "a", inputSchema: city },
    ],
    "anthropic",
    { maxTextBytes: Infinity },
  );
  const call = { name: "a", id: "1" };
  assert.deepEqual(tools.decode("a", '{"n": 1}').arguments, { n: 1 });
  assert.throws(() => tools.decode({ ...call, input: { n: 1 } }), /tools.read/);
  assert.throws(() => tools.reply([{ call, value: Promise.resolve(1) }]), /Promise/);
  assert.equal(
    tools.reply([{ call, value: "ok", error: undefined }])[0].content[0].content[0].text,
    "ok",
  );
});

test("check takes a client", () => {
  const tools = [{ name: "a".repeat(60), description: "Does it.", inputSchema: "b" }];
  const targetsOf = (findings) => [...new Set(findings.map(({ target }) => target))];
  assert.deepEqual(check(tools, "openai"), []);
  assert.deepEqual(targetsOf(check(tools, "openai", { client: "opencode" })), ["opencode+openai"]);
  assert.match(check(tools, undefined, { client: "opencode" })[0].target, /^opencode\+/);
  assert.throws(() => check(tools, "openai", { client: "opencod" }), /opencode/);
});

test("a response has its usage", () => {
  const raw = { input_tokens: 4, cache_read_input_tokens: 96, output_tokens: 7 };
  const usageOf = (body) => compile([], "anthropic").read(body).usage;
  assert.deepEqual(usageOf({ content: [], usage: raw }), {
    inputTokens: 100,
    outputTokens: 7,
    raw,
  });
  assert.equal(usageOf({ content: [] }), null);
});
