// OpenAI's `runTools` with a zod tool, whose arguments the SDK parses while it reads the answer.

import OpenAI from "openai";
import { zodFunction } from "openai/helpers/zod";
import { description, drive, messages, name, schema, weather } from "./driver.mjs";

const tools = [zodFunction({ name, description, parameters: schema, function: weather })];

await drive(({ stream, url }) => {
  const client = new OpenAI({ baseURL: `${url}/v1`, apiKey: "none" });
  return client.chat.completions.runTools({ model: "m", messages, tools, stream }).finalContent();
});
