// Vercel's AI SDK.

import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createOpenAI } from "@ai-sdk/openai";
import { generateText, isStepCount, streamText, tool } from "ai";
import { description, drive, messages, name, schema, weather } from "./driver.mjs";

const models = {
  chat: (options) => createOpenAI(options).chat("m"),
  responses: (options) => createOpenAI(options).responses("m"),
  messages: (options) => createAnthropic(options)("m"),
  gemini: (options) => createGoogleGenerativeAI(options)("m"),
};
const tools = { [name]: tool({ description, inputSchema: schema, execute: weather }) };

// Its warnings would go to standard output.
globalThis.AI_SDK_LOG_WARNINGS = false;

await drive(async ({ api, stream, url }) => {
  const model = models[api]({ baseURL: `${url}/v1`, apiKey: "none" });
  const request = { model, messages, tools, stopWhen: isStepCount(5) };
  if (!stream) return (await generateText(request)).text;
  const errors = [];
  const text = await streamText({ ...request, onError: ({ error }) => errors.push(error) }).text;
  if (errors.length > 0) throw errors[0];
  return text;
});
