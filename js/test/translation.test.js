// An SDK of one API in front of a provider of another, the search for tools, and converted histories.

import assert from "node:assert/strict";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { compile, createFetch, mendHistory } from "toolwire";
import { ANSWER, chat, provider } from "./provider.js";
import { MEANT, SCHEMA, serve, WIRE } from "./support.js";

const QUESTION = { role: "user", content: "Is it dry?" };

for (const stream of [false, true]) {
  for (const upstreamApi of ["openai-chat", "openai-responses"]) {
    test(`Anthropic's SDK runs a loop on ${upstreamApi}${stream ? ", streamed" : ""}`, async (t) => {
      const { url, requests } = await provider(t, JSON.stringify(WIRE));
      const reports = [];
      const onReport = (_, report) => reports.push(report.upstream_api);
      const fetch = createFetch("openai-strict", { upstreamApi, upstreamModel: "other", onReport });
      const client = new Anthropic({ baseURL: url, apiKey: "none", fetch });
      const ask = (...messages) => {
        const tools = [{ name: "weather", input_schema: SCHEMA }];
        const request = { model: "m", max_tokens: 99, messages, tools };
        return stream
          ? client.messages.stream(request).finalMessage()
          : client.messages.create(request);
      };
      const { content, model } = await ask(QUESTION);
      assert.deepEqual([model, content.at(-1).input], ["m", MEANT]);
      const result = { type: "tool_result", tool_use_id: content.at(-1).id, content: "Rain." };
      const last = await ask(
        QUESTION,
        { role: "assistant", content },
        { role: "user", content: [result] },
      );
      assert.deepEqual([last.content[0].text, requests[1].model], [ANSWER, "other"]);
      assert.deepEqual(reports, [upstreamApi, upstreamApi]);
    });
  }

  test(`OpenAI's SDK reaches Anthropic within the given limits${stream ? ", streamed" : ""}`, async (t) => {
    const { url, requests } = await provider(t, JSON.stringify(WIRE));
    const fetch = createFetch("anthropic-strict", {
      upstreamApi: "anthropic",
      maxOutputTokens: 50,
      thinking: false,
    });
    const { completions } = new OpenAI({ baseURL: `${url}/v1`, apiKey: "none", fetch }).chat;
    const tools = [{ type: "function", function: { name: "weather", parameters: SCHEMA } }];
    const request = { model: "m", messages: [QUESTION], tools, reasoning_effort: "high" };
    const answer = await (stream
      ? completions.stream(request).finalChatCompletion()
      : completions.create(request));
    assert.deepEqual(JSON.parse(answer.choices[0].message.tool_calls[0].function.arguments), MEANT);
    assert.deepEqual(
      [requests[0].max_tokens, requests[0].thinking?.type ?? "disabled"],
      [50, "disabled"],
    );
  });
}

test("a Request is moved to the other API's path, with its key", async (t) => {
  const url = await serve(t, ({ url, headers }, response) =>
    response.end(JSON.stringify(chat(undefined, { said: `${url} ${headers.authorization}` })[0])),
  );
  const body = JSON.stringify({ model: "m", max_tokens: 9, messages: [QUESTION] });
  const request = new Request(`${url}/v1/messages`, {
    method: "POST",
    body,
    headers: { "x-api-key": "k" },
  });
  const answer = await (
    await createFetch("openai", { upstreamApi: "openai-chat" })(request)
  ).json();
  assert.equal(answer.content[0].text, "/v1/chat/completions Bearer k");
});

test("tools past a limit are found by a search, and kept ones stay", async (t) => {
  const [lists, reports] = [[], []];
  const baseURL = await serve(t, async (request, response) => {
    const functions = (await json(request)).tools.map((tool) => tool.function);
    const isFirst = lists.push(functions.map(({ name }) => name)) === 1;
    const { name, parameters } = functions.at(-1);
    const [answer] = isFirst
      ? chat(JSON.stringify({ [parameters.required[0]]: "farm_17" }), { name })
      : chat("{}", { name: "farm_17" });
    response.setHeader("content-type", "application/json").end(JSON.stringify(answer));
  });
  const onReport = (_, report) => reports.push(report);
  const fetch = createFetch("openai", { maxTools: 10, keptTools: ["farm_3"], onReport });
  const tools = Array.from({ length: 30 }, (_, n) => ({
    type: "function",
    function: { name: `farm_${n}` },
  }));
  const client = new OpenAI({ baseURL, apiKey: "none", fetch });
  const answer = await client.chat.completions.create({ model: "m", messages: [QUESTION], tools });
  assert.equal(answer.choices[0].message.tool_calls[0].function.name, "farm_17");
  assert.deepEqual(
    [lists[0].includes("farm_3"), lists[0].includes("farm_17"), lists[1].length <= 10],
    [true, false, true],
  );
  assert.deepEqual([reports[0].hidden_tools > 0, reports[0].searches], [true, 1]);
});

test("a history is mended, and converted with its calls in the wire's form", () => {
  const call = {
    type: "tool_use",
    id: "functions.clock:0",
    name: "clock",
    input: { at: 2n ** 60n + 1n },
  };
  const mended = mendHistory([{ role: "assistant", content: [call] }], "anthropic", {
    api: "anthropic",
  });
  assert.deepEqual([mended.messages.length, mended.changes[0].code], [2, "replaced-id"]);
  assert.deepEqual(mended.messages[0].content[0].input, call.input);

  const history = [
    { role: "system", content: "Be brief." },
    QUESTION,
    { type: "function_call", call_id: "call_1", name: "weather", arguments: JSON.stringify(MEANT) },
    { type: "function_call_output", call_id: "call_1", output: "Rain." },
  ];
  const tools = compile([{ name: "weather", inputSchema: SCHEMA }], "anthropic-strict");
  const options = { api: "anthropic", fromApi: "openai-responses", tools };
  const { messages, system, leftOut } = mendHistory(history, "anthropic-strict", options);
  assert.deepEqual([system, leftOut, messages[1].content[0].input], ["Be brief.", [], WIRE]);
  assert.throws(() => mendHistory(history, "anthropic", { api: "anthropic" }), {
    code: "unsupported",
  });
  assert.throws(() => mendHistory([], "anthropic", { api: "anthropic", from: "gemini" }), {
    code: "invalid-options",
  });
});
