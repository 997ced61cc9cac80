// What the JavaScript drivers share: the tool, and the lines that `launch.py` reads.

import { inspect } from "node:util";
import { z } from "zod";

export const name = "weather";
export const description = "Tells the weather.";
export const schema = z.object({ city: z.string().nullish(), days: z.number().nullish() });
export const messages = [{ role: "user", content: "go" }];

const report = (line) => console.log(JSON.stringify(line));

export function weather(input) {
  report({ ran: input ?? {} });
  return "4 C in Oslo";
}

/** Runs `loop`, which gives the model's last words, for each URL. */
export async function drive(loop) {
  const [api, delivery, ...urls] = process.argv.slice(2);
  for (const url of urls) {
    try {
      report({ said: (await loop({ api, stream: delivery === "streamed", url })) ?? "" });
    } catch (error) {
      report({ error: inspect(error) });
    }
  }
}
