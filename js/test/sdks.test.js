// Whole tool loops through `createFetch`, streamed and not.

import assert from "node:assert/strict";
import { test } from "node:test";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { generateText, jsonSchema, stepCountIs, streamText, tool } from "ai";
import OpenAI from "openai";
import { createFetch } from "toolwire";
import { ANSWER, provider } from "./provider.js";
import { MEANT, SCHEMA, WIRE } from "./support.js";

const question = () => [{ role: "user", content: "Is it dry?" }];
const withComma = `${JSON.stringify(WIRE).slice(0, -1)},}`;

const aiSdk = (modelOf) => async (settings, streams, run) => {
  const request = {
    model: modelOf({ ...settings, baseURL: `${settings.baseURL}/v1` }),
    prompt: "Is it dry?",
    tools: { weather: tool({ inputSchema: jsonSchema(SCHEMA), execute: run }) },
    stopWhen: stepCountIs(3),
    maxOutputTokens: 9,
    providerOptions: { openai: { store: false } },
  };
  return (await (streams ? streamText : generateText)(request)).text;
};

const LOOPS = {
  "AI SDK, chat": ["openai-strict", aiSdk((settings) => createOpenAI(settings).chat("m"))],
  "AI SDK, Responses": ["openai-strict", aiSdk((settings) => createOpenAI(settings)("m"))],
  "AI SDK, Anthropic": ["anthropic-strict", aiSdk((settings) => createAnthropic(settings)("m"))],
  "openai, chat": [
    "openai-strict",
    async (settings, stream, run) => {
      const weather = { name: "weather", parameters: SCHEMA, parse: JSON.parse, function: run };
      const request = {
        model: "m",
        messages: question(),
        tools: [{ type: "function", function: weather }],
        stream,
      };
      return new OpenAI(settings).chat.completions.runTools(request).finalContent();
    },
  ],
  "openai, Responses": [
    "openai-strict",
    async (settings, streams, run) => {
      const { responses } = new OpenAI(settings);
      const request = {
        model: "m",
        input: question(),
        tools: [{ type: "function", name: "weather", parameters: SCHEMA }],
      };
      const ask = async () =>
        streams ? responses.stream(request).finalResponse() : responses.create(request);
      const [call] = (await ask()).output;
      request.input.push(call, {
        type: "function_call_output",
        call_id: call.call_id,
        output: run(JSON.parse(call.arguments)),
      });
      return (await ask()).output[0].content[0].text;
    },
  ],
  anthropic: [
    "anthropic-strict",
    async (settings, streams, run) => {
      const { messages } = new Anthropic(settings);
      const request = {
        model: "m",
        max_tokens: 9,
        messages: question(),
        tools: [{ name: "weather", input_schema: SCHEMA }],
      };
      const ask = () =>
        streams ? messages.stream(request).finalMessage() : messages.create(request);
      const { content } = await ask();
      const result = {
        type: "tool_result",
        tool_use_id: content[0].id,
        content: run(content[0].input),
      };
      request.messages.push({ role: "assistant", content }, { role: "user", content: [result] });
      return (await ask()).content[0].text;
    },
  ],
};

async function converse(t, label, streams, text, options) {
  const [[target, loop], { url, requests }, ran] = [
    LOOPS[label],
    await provider(t, text, options),
    [],
  ];
  const run = (input) => {
    ran.push(input);
    return "Rain.";
  };
  return {
    said: await loop({ baseURL: url, apiKey: "none", fetch: createFetch(target) }, streams, run),
    requests,
    ran,
  };
}

for (const streams of [false, true]) {
  for (const label of Object.keys(LOOPS)) {
    test(`${label}${streams ? ", streamed" : ""}: a map and a trailing comma arrive right`, async (t) => {
      const { said, requests, ran } = await converse(t, label, streams, withComma);
      assert.deepEqual([said, ran, requests.length], [ANSWER, [MEANT], 2]);
      const [declared] = requests[0].tools;
      assert.equal((declared.function ?? declared).strict, true);
      const history = JSON.stringify(requests[1].messages ?? requests[1].input).replaceAll(
        '\\"',
        '"',
      );
      assert.ok(history.includes(JSON.stringify(WIRE)), history);
    });
  }

  test(`AI SDK${streams ? ", streamed" : ""}: a call that was cut off never runs`, async (t) => {
    const { ran, requests } = await converse(t, "AI SDK, chat", streams, JSON.stringify(WIRE), {
      reason: "length",
    });
    assert.deepEqual([ran, requests.length > 0], [[], true]);
  });
}
