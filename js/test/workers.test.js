// The package in Cloudflare's runtime, and in a web worker that Vite has built with its defaults.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import * as esbuild from "esbuild";
import * as vite from "vite";
import { chat } from "./provider.js";
import { launchChromium, MEANT, SCHEMA, serve, WIRE } from "./support.js";

const here = (path) => join(import.meta.dirname, path);
const request = { messages: [], tools: [{ function: { name: "weather", parameters: SCHEMA } }] };

/** It uses the package both while it loads and later. */
const PROGRAM = `
import { compile, createFetch } from "toolwire";
const tools = compile([{ name: "feed", inputSchema: "kilos int" }], "openai");
const provider = async () => Response.json(${JSON.stringify(chat(JSON.stringify(WIRE))[0])});
const send = createFetch("openai-strict", { fetch: provider });
async function work(text) {
  const body = ${JSON.stringify(JSON.stringify(request))};
  const answer = await (await send("http://127.0.0.1/chat/completions", { method: "POST", body })).json();
  const [call] = answer.choices[0].message.tool_calls;
  return JSON.stringify([tools.decode("feed", text).arguments, JSON.parse(call.function.arguments)]);
}
`;
const SENT = JSON.stringify('{"kilos": "2",}');
const EXPECTED = JSON.stringify([{ kilos: 2 }, MEANT]);

function project(name, files) {
  mkdirSync(here(name), { recursive: true });
  for (const [file, text] of Object.entries(files)) writeFileSync(here(`${name}/${file}`), text);
  return here(name);
}

test("Cloudflare's runtime starts it", async () => {
  const folder = project("cloudflare", {
    "source.js": `${PROGRAM}
      export default { async test() {
        const got = await work(${SENT});
        if (got !== ${JSON.stringify(EXPECTED)}) throw new Error(got);
      } };`,
    "config.capnp": `using Workerd = import "/workerd/workerd.capnp";
      const config :Workerd.Config = (services = [
        (name = "internet", network = (allow = [])),
        (name = "main", worker = (compatibilityDate = "2026-12-01", modules = [
          (name = "main.js", esModule = embed "main.js"),
          (name = "core_bg.wasm", wasm = embed "core_bg.wasm")]))]);`,
  });
  // As with wrangler, an imported .wasm file becomes a module of its own.
  const setup = (build) =>
    build.onResolve({ filter: /\.wasm$/ }, ({ path, resolveDir }) => {
      copyFileSync(join(resolveDir, path), join(folder, basename(path)));
      return { path, external: true };
    });
  await esbuild.build({
    entryPoints: [join(folder, "source.js")],
    outfile: join(folder, "main.js"),
    bundle: true,
    format: "esm",
    conditions: ["workerd", "worker", "browser"],
    plugins: [{ name: "wasm", setup }],
  });
  const workerd = here("node_modules/workerd/bin/workerd");
  execFileSync(process.execPath, [workerd, "test", "config.capnp"], {
    cwd: folder,
    env: {},
    stdio: "pipe",
  });
});

test("a web worker from Vite gets its first message, and the page runs it too", async (t) => {
  const root = project("vite-app", {
    "index.html": '<script type="module" src="/page.js"></script>',
    "page.js": `${PROGRAM}
      const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
      worker.postMessage(${SENT});
      const reply = new Promise((resolve, reject) => {
        worker.onmessage = ({ data }) => resolve(data);
        worker.onerror = ({ message }) => reject(message);
      });
      window.results = Promise.all([reply, work(${SENT})]);`,
    "worker.js": `${PROGRAM}
      onmessage = async ({ data }) => postMessage(await work(data));`,
  });
  await vite.build({ root, configFile: false, logLevel: "error" });
  const url = await serve(t, async ({ url }, response) => {
    const body = await readFile(join(root, "dist", url === "/" ? "index.html" : url)).catch(
      () => null,
    );
    response.writeHead(body ? 200 : 404, {
      "content-type": url === "/" ? "text/html" : "text/javascript",
    });
    response.end(body);
  });
  const browser = await launchChromium();
  t.after(() => browser.close());
  const page = await browser.newPage();
  await page.goto(url);
  assert.deepEqual(await page.evaluate(() => window.results), [EXPECTED, EXPECTED]);
});

test("the module is at most 1.5 MB gzipped, as a file and as a script", () => {
  for (const file of ["core_bg.wasm", "core_bg.js"]) {
    const { length } = gzipSync(readFileSync(here(`node_modules/toolwire/dist/${file}`)), {
      level: 9,
    });
    assert.ok(length <= 1_500_000, `${file} has ${length} bytes`);
  }
});
