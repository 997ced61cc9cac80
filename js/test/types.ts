// Compiled and never run. A line after `@ts-expect-error` must be refused.

import type Anthropic from "@anthropic-ai/sdk";
import { tool } from "ai";
import type OpenAI from "openai";
import {
  check,
  compile,
  compileOutput,
  createFetch,
  mendHistory,
  type Target,
  type Tools,
} from "toolwire";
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

// @ts-expect-error
compile([], "openai-stric");
// @ts-expect-error
createFetch({ name: "antropic" });
// @ts-expect-error
mendHistory([], "gemeni", { api: "gemini" });
// @ts-expect-error
check([], ["openai", "gemeni"]);
check([], "all", { client: "codex" });
check([], ["openai", { model: "gpt-5" }, String(process.env.TARGET)]);
createFetch(process.env.TARGET);
createFetch();
compile([], { model: "gpt-5" }).declarations satisfies Anthropic.Tool[];
compile([], String(process.env.TARGET)).declarations satisfies Anthropic.Tool[];
const chosen: Target = "openai";
const forAny = (target: Target): Tools => compile([], target);
forAny(chosen);
compile([], { name: "openai", model: "gpt-5" }).declarations satisfies OpenAI.Responses.Tool[];

compile([], "anthropic").declarations satisfies Anthropic.Tool[];
compile([], "openai-strict").declarations satisfies OpenAI.Responses.Tool[];
compile([], "openai", { api: "openai-chat" }).declarations satisfies OpenAI.ChatCompletionTool[];
// @ts-expect-error
compile([], "openai-strict").declarations satisfies OpenAI.ChatCompletionTool[];
// @ts-expect-error
compile([], "openai", { textCalls: true }).declarations satisfies Anthropic.Tool[];
mendHistory([], "openai", { api: "openai-responses", tools });

createFetch("openai", { onReport: (_, report) => report.calls[0]?.fate satisfies string });
createFetch("openai", { onReport: (_, report: Record<string, unknown>) => report });
// @ts-expect-error
createFetch("openai", { onReport: (_, report) => report.call });

const map = compile(
  {
    feed: tool({ inputSchema: z.object({ kilos: z.number() }), execute: () => "Fed." }),
    shear: { inputSchema: z.object({ sheep: z.string() }) },
  },
  "openai",
).decode("feed", "{}");
if (map.name === "feed") map.arguments.kilos satisfies number;
if (map.name === "shear") map.arguments.sheep satisfies string;
