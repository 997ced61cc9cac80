// The tool runner of Anthropic's SDK.

import Anthropic from "@anthropic-ai/sdk";
import { betaZodTool } from "@anthropic-ai/sdk/helpers/beta/zod";
import { description, drive, messages, name, schema, weather } from "./driver.mjs";

const tools = [betaZodTool({ name, description, inputSchema: schema, run: weather })];

await drive(async ({ stream, url }) => {
  const client = new Anthropic({ baseURL: url, apiKey: "none" });
  const request = { model: "m", max_tokens: 1000, messages, tools, stream };
  const { content } = await client.beta.messages.toolRunner(request).runUntilDone();
  return content.at(-1)?.text;
});
