// The npm package beside its peers: `node javascript.mjs FOLDER`, after peers.mjs has run there.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { compileSchema } from "../js/dist/index.js";

const folder = resolve(process.argv[2]);
const lines = (name) =>
  readFileSync(`${folder}/${name}`, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
const { convert } = await import(`${folder}/node_modules/@ai-sdk/google/dist/index.mjs.open.mjs`);
const Ajv = createRequire(`${folder}/`)("ajv");

/** Both get only what neither throws on. They take turns, so that a busy moment hits them alike. */
function race(work, rounds, items, ours, peer, theirs) {
  const taken = items.filter((item) => {
    try {
      return ours(item) && theirs(item);
    } catch {
      return false;
    }
  });
  const best = [Infinity, Infinity];
  for (let round = 0; round < rounds; round++) {
    [ours, theirs].forEach((run, at) => {
      const start = performance.now();
      for (const item of taken) run(item);
      best[at] = Math.min(best[at], ((performance.now() - start) * 1000) / taken.length);
    });
  }
  const [own, other] = best.map((time) => time.toFixed(1));
  console.log(
    `| ${work} | ${own} µs | ${peer}: ${other} µs | ${(best[0] / best[1]).toFixed(2)} | ${taken.length} |`,
  );
}

const start = performance.now();
compileSchema("a", "gemini-openapi");
console.log(`The first use takes ${(performance.now() - start).toFixed(0)} ms.`);
const wasm = readFileSync(new URL("../js/dist/core_bg.wasm", import.meta.url));
console.log(
  `The module has ${wasm.length} bytes, and ${gzipSync(wasm, { level: 9 }).length} gzipped.\n`,
);

console.log("| Work | toolwire | Peer | Ratio | Inputs |\n|---|---|---|---|---|");
race(
  "a schema, text to text",
  30,
  lines("schemas.jsonl"),
  (text) => compileSchema(text, "gemini-openapi").json,
  "@ai-sdk/google",
  (text) => JSON.stringify(convert(JSON.parse(text))),
);

const ajv = new Ajv({
  strict: false,
  validateFormats: false,
  validateSchema: false,
  addUsedSchema: false,
});
race(
  "compiling, and a first call",
  3,
  lines("calls.jsonl"),
  ([schema, text]) => compileSchema(schema, "anthropic").decode(text),
  "ajv",
  ([schema, text]) => ajv.compile(JSON.parse(schema))(JSON.parse(text)),
);
