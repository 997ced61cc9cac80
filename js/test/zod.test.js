// The AI SDK's map of tools, and zod's schemas where JSON Schema cannot say what they do.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createOpenAI } from "@ai-sdk/openai";
import { jsonSchema, tool, zodSchema } from "ai";
import { check, compile, compileOutput, compileSchema } from "toolwire";
import { z } from "zod";
import { chat } from "./provider.js";
import { MEANT, SCHEMA, WIRE } from "./support.js";

test("the AI SDK's map of tools is a source, whatever its tools are named", () => {
  const kilos = z.object({ kilos: z.number().default(2) });
  for (const name of ["feed", "name", "type", "function", "tools", "parameters"]) {
    const map = { [name]: { description: "Feeds a flock.", inputSchema: kilos } };
    assert.deepEqual(check(map, "anthropic"), [], name);
    const { arguments: decoded } = compile(map, "openai-strict").decode(name, '{"kilos": null}');
    assert.deepEqual(decoded, { kilos: 2 }, name);
  }
});

test("a provider's own tool in the map is not mistaken for a function", () => {
  const search = createOpenAI({ apiKey: "none" }).tools.webSearch();
  assert.throws(() => compile({ search }, "openai"), {
    code: "unsupported-source",
    tool: "search",
  });
});

test("the AI SDK's own kinds of schema are read", () => {
  const forecast = z.object({ city: z.string(), units: z.record(z.string(), z.string()) });
  const schemas = [forecast, jsonSchema(SCHEMA), () => jsonSchema(SCHEMA)];
  const map = Object.fromEntries(
    schemas.map((inputSchema, at) => [`weather_${at}`, tool({ inputSchema, execute: () => "" })]),
  );
  const tools = compile(map, "openai-strict");
  for (const name of Object.keys(map)) assert.deepEqual(tools.decode(name, WIRE).arguments, MEANT);
});

test("a check of the AI SDK's kinds of schema is never skipped", () => {
  const decode = (inputSchema) => () =>
    compile({ open: tool({ inputSchema }) }, "openai").decode("open", '{"path": ".."}');
  const validate = () => ({ success: false, error: new Error("not there") });
  assert.throws(decode(jsonSchema({ type: "object" }, { validate })), { message: "not there" });
  const inside = z.object({ path: z.string().refine((path) => path !== "..") });
  assert.throws(decode(zodSchema(inside)), { code: "unsupported-source", message: /zod's own/ });
});

test("the schemas that no model sees are left out, and a description must be text", () => {
  const inputSchema = z.object({});
  const dated = z.object({ at: z.date() });
  const clock = tool({ inputSchema, contextSchema: dated, outputSchema: dated });
  assert.deepEqual(compile({ clock }, "openai").decode("clock", "{}").arguments, {});
  const late = tool({ inputSchema, description: () => "Later." });
  assert.throws(() => compile({ late }, "openai"), { code: "unsupported-source", tool: "late" });
});

test("zod is not left to coerce a value of the wrong type, or to pass a number's bound", () => {
  const cases = [
    [z.coerce.boolean(), "no"],
    [z.coerce.number(), null],
    [z.coerce.string(), { a: 1 }],
    [z.number().meta({ maximum: 10 }), 1000],
  ];
  for (const [own, sent] of cases) {
    const schema = z.object({ own });
    const tools = compile([{ name: "f", inputSchema: schema }], "anthropic");
    assert.throws(() => tools.decode("f", { own: sent }), { code: "invalid-arguments" });
    assert.throws(() => compileSchema(schema, "anthropic").decode({ own: sent }));
  }
});

test("a string that zod takes is not repaired to another type", () => {
  const word = z.string().regex(/^[a-z]+$/i);
  const inputSchema = z.object({ a: word.nullable(), b: word.optional(), c: word.or(z.boolean()) });
  const sent = { a: "None", b: "None", c: "True" };
  const tools = compile([{ name: "f", inputSchema }], "openai-strict");
  assert.deepEqual(tools.decode("f", sent).arguments, sent);
});

const paint = z.object({
  colour: z.string().regex(/^#[0-9a-f]{6}$/i),
  code: z.string().trim().max(2),
  coats: z.int(),
  shades: z.record(z.string(), z.string().regex(/^[a-z]+$/i)),
  note: z.string().optional(),
});
const GIVEN = { colour: "#FFAA00", code: " ab ", coats: 2, shades: { top: "Red" } };
const PARSED = paint.parse(GIVEN);

for (const target of ["anthropic", "openai-strict", "gemini-openapi"]) {
  test(`${target}: what the author's schema accepts is encoded and decoded`, () => {
    const tools = compile([{ name: "paint", inputSchema: paint }], target);
    const wire = tools.encode("paint", GIVEN).arguments;
    assert.deepEqual(tools.decode("paint", wire), {
      name: "paint",
      arguments: PARSED,
      repairs: [],
    });

    const repaired = tools.decode("paint", { ...wire, coats: "2" });
    assert.deepEqual(
      [repaired.arguments, repaired.repairs.map(({ path }) => path)],
      [PARSED, ["/coats"]],
    );

    const schema = compileSchema(paint, target);
    assert.deepEqual(schema.decode(schema.encode(GIVEN)), PARSED);
  });
}

test("and so is an output in a response", () => {
  const output = compileOutput(paint, "openai-strict", { api: "openai-chat" });
  const said = JSON.stringify(output.encode(GIVEN));
  assert.deepEqual(output.read(chat(undefined, { said })[0]), PARSED);
  assert.throws(() => output.read(chat(undefined, { said, reason: "length" })[0]), {
    code: "truncated",
  });
});

test("what it refuses stays refused, and only the faulty places are blamed", () => {
  const tools = compile([{ name: "paint", inputSchema: paint }], "anthropic");
  const blames = (paths) => (error) => {
    assert.deepEqual(
      [error.code, error.problems.map(({ path }) => path)],
      ["invalid-arguments", paths],
    );
    return true;
  };
  assert.throws(() => tools.decode("paint", { ...GIVEN, colour: "red" }), blames(["/colour"]));
  assert.throws(() => tools.decode("paint", { ...GIVEN, coats: "some" }), blames(["/coats"]));
  assert.throws(() => tools.encode("paint", { ...GIVEN, coats: 0.5 }), blames(["/coats"]));
  assert.throws(() => tools.decode({ name: "paint", arguments: GIVEN, isComplete: false }), {
    code: "truncated",
  });

  const plain = compile(
    [{ name: "paint", inputSchema: JSON.stringify(z.toJSONSchema(paint)) }],
    "anthropic",
  );
  assert.throws(() => plain.decode("paint", GIVEN), blames(["/colour", "/code", "/shades/top"]));
});
