// OpenAI's SDK with a plain JSON Schema: `runTools` on chat, and `responses.stream`.

import { z } from "zod";
import { description, messages, name, schema, weather } from "./driver.mjs";

const declared = { name, description, parameters: z.toJSONSchema(schema) };

function chat(client, stream) {
  const runnable = { ...declared, parse: JSON.parse, function: weather };
  const tools = [{ type: "function", function: runnable }];
  return client.chat.completions.runTools({ model: "m", messages, tools, stream }).finalContent();
}

/** The SDK has no runner for Responses, so this is the loop that its users write. */
async function responses(client) {
  const request = { model: "m", input: [...messages], tools: [{ type: "function", ...declared }] };
  for (;;) {
    const { output } = await client.responses.stream(request).finalResponse();
    const calls = output.filter((item) => item.type === "function_call");
    if (calls.length === 0) return output.at(-1)?.content?.[0]?.text;
    request.input.push(...output);
    for (const call of calls) {
      request.input.push({
        type: "function_call_output",
        call_id: call.call_id,
        output: run(call),
      });
    }
  }
}

function run(call) {
  try {
    return call.name === name ? weather(JSON.parse(call.arguments)) : "There is no such tool.";
  } catch (error) {
    return error.name;
  }
}

export function loopWith(OpenAI) {
  return ({ api, stream, url }) => {
    const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: "none" });
    return api === "chat" ? chat(client, stream) : responses(client);
  };
}
