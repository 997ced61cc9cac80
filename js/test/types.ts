// Compiled and never run. A line after `@ts-expect-error` must be refused.

import { compile, compileOutput, type Tools } from "toolwire";
import { z } from "zod";

const tools = compile(
  [
    { name: "book", inputSchema: z.object({ nights: z.number().default(1) }) },
    { name: "find", parameters: z.object({ city: z.string() }) },
    { name: "other", inputSchema: "a, b" },
  ],
  "openai-strict",
);
const call = tools.decode("book", "{}");
if (call.name === "book") call.arguments.nights satisfies number;
if (call.name === "find") call.arguments.city satisfies string;
if (call.name === "other") call.arguments.a satisfies unknown;
// @ts-expect-error
if (call.name === "find") call.arguments.nights;
// @ts-expect-error
tools.encode("bok", {});
// @ts-expect-error
compile([], "openai", { api: "chat" });
compile(JSON.parse("[]"), "openai") satisfies Tools;
compile([] as { name: string; inputSchema: object }[], "openai") satisfies Tools;

const output = compileOutput(
  z.object({ films: z.array(z.object({ title: z.string() })) }),
  "anthropic",
);
output.decode("").films satisfies { title: string }[];
output.partial().value?.films?.[0]?.title satisfies string | undefined;
// @ts-expect-error
output.partial().value?.films satisfies unknown[];
