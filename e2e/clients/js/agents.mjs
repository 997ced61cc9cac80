// OpenAI's Agents SDK.

import { Agent, OpenAIProvider, Runner, setTracingDisabled, tool } from "@openai/agents";
import { description, drive, name, schema, weather } from "./driver.mjs";

const tools = [tool({ name, description, parameters: schema, execute: weather })];

setTracingDisabled(true);

await drive(async ({ api, stream, url }) => {
  const options = { baseURL: `${url}/v1`, apiKey: "none", useResponses: api === "responses" };
  const runner = new Runner({ modelProvider: new OpenAIProvider(options) });
  const result = await runner.run(new Agent({ name: "sky", model: "m", tools }), "go", { stream });
  if (stream) await result.completed;
  return result.finalOutput;
});
