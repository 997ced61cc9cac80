// The AI SDK, set up as the manual says, with maps in a tool and in a structured output.

import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, Output, stepCountIs, streamText, tool } from "ai";
import { createFetch } from "toolwire";
import { z } from "zod";
import { answer } from "./provider.js";
import { MEANT, serve } from "./support.js";

globalThis.AI_SDK_LOG_WARNINGS = false;

const inputSchema = z.object({ city: z.string(), units: z.record(z.string(), z.string()) });
const schema = z.object({ degrees: z.record(z.string(), z.number()), note: z.string().optional() });

/** A map as a strict model would write it. One that was closed stays empty. */
const asShown = ({ properties }, name, key, value) =>
  properties[name].type === "array" ? [{ key, value }] : {};

/** Calls `weather`, and then gives the output in whichever way it is asked for. */
async function model(request, response) {
  const asked = await json(request);
  const [weather, output] = asked.tools.map((one) => one.function ?? one);
  if ((asked.messages ?? asked.input).length === 1) {
    const units = asShown(weather.parameters ?? weather.input_schema, "units", "heat", "C");
    return answer(request, response, asked, JSON.stringify({ city: "Oslo", units }));
  }
  const format =
    asked.response_format?.json_schema ?? asked.text?.format ?? asked.output_config?.format;
  const shown = output?.input_schema ?? format.schema;
  const rest = shown.required.includes("note") ? { note: null } : {};
  const said = JSON.stringify({ degrees: asShown(shown, "degrees", "noon", 4), ...rest });
  answer(request, response, asked, output && said, output ? { name: output.name } : { said });
}

const MODELS = {
  Responses: (settings) =>
    createOpenAI({ ...settings, fetch: createFetch("openai-strict") })("gpt-5"),
  chat: (settings) =>
    createOpenAI({ ...settings, fetch: createFetch("openai-strict") }).chat("gpt-5"),
  Anthropic: (settings) =>
    createAnthropic({
      ...settings,
      fetch: createFetch("anthropic-strict", { streamedTools: ["json"] }),
    })("claude-sonnet-4-5"),
};

for (const [label, modelOf] of Object.entries(MODELS)) {
  for (const generate of [generateText, streamText]) {
    test(`${label}, ${generate.name}: the maps arrive`, async (t) => {
      const [baseURL, ran] = [await serve(t, model), []];
      const result = await generate({
        model: modelOf({ baseURL, apiKey: "none" }),
        tools: { weather: tool({ inputSchema, execute: (input) => ran.push(input) }) },
        output: Output.object({ schema }),
        prompt: "Is it dry?",
        stopWhen: stepCountIs(5),
        providerOptions: { anthropic: { structuredOutputMode: "jsonTool" } },
      });
      assert.deepEqual([await result.output, ran], [{ degrees: { noon: 4 } }, [MEANT]]);
    });
  }
}
