import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

export const inCheckout = (path) => join(process.env.CHECKOUT, path);

const folder = inCheckout("../shared/data/mcp-tools");
/** The files of real servers' tools, where they are at hand. */
export const LISTS = existsSync(folder)
  ? readdirSync(folder)
      .filter((name) => name.endsWith(".json"))
      .map((name) => join(folder, name))
  : [];

export const UNITS = { type: "object", additionalProperties: { type: "string" } };
export const SCHEMA = {
  type: "object",
  properties: { city: { type: "string" }, units: UNITS },
  required: ["city", "units"],
};
export const MEANT = { city: "Oslo", units: { heat: "C" } };
export const WIRE = { city: "Oslo", units: [{ key: "heat", value: "C" }] };

/** Serves on loopback until the test ends, and gives the URL. */
export async function serve(test, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  test.after(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Starts the Chromium that is in CHROMIUM, or on the PATH. */
export async function launchChromium() {
  const { chromium } = await import("playwright-core");
  const executablePath =
    process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath });
}
