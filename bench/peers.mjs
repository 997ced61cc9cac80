// Times the peers from npm on the corpus: `node peers.mjs FOLDER`, where they are installed too.

import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { resolve } from "node:path";

const ROUNDS = 30;
const folder = resolve(process.argv[2]);
const require = createRequire(`${folder}/`);
const lines = (name) => readFileSync(`${folder}/${name}`, "utf8").trimEnd().split("\n");

/** Whatever a peer throws on is left out, in its favour. */
function report(work, peer, items, run) {
  const taken = items.filter((item) => {
    try {
      return run(item) !== false;
    } catch {
      return false;
    }
  });
  let best = Infinity;
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    taken.forEach(run);
    best = Math.min(best, performance.now() - start);
  }
  console.log(
    JSON.stringify({ work, peer, seconds: best / 1000 / taken.length, count: taken.length }),
  );
}

// The package does not export its converter, so a copy of its bundle does.
const bundle = `${folder}/node_modules/@ai-sdk/google/dist/index.mjs`;
const exported = "\nexport { convertJSONSchemaToOpenAPISchema as convert };";
writeFileSync(`${bundle}.open.mjs`, readFileSync(bundle, "utf8") + exported);
const { convert } = await import(`${bundle}.open.mjs`);
report(
  "schemas",
  "@ai-sdk/google",
  lines("schemas.jsonl").map((line) => JSON.parse(line)),
  (text) => JSON.stringify(convert(JSON.parse(text))),
);

const [Ajv7, Ajv2020] = [require("ajv"), require("ajv/dist/2020")];
const options = {
  strict: false,
  validateFormats: false,
  validateSchema: false,
  addUsedSchema: false,
};
const [old, current] = [new Ajv7(options), new Ajv2020(options)];
const calls = lines("calls.jsonl").map((line) => {
  const [schema, text] = JSON.parse(line);
  let validate;
  return () => {
    validate ??= (schema.includes("draft-07") ? old : current).compile(JSON.parse(schema));
    return validate(JSON.parse(text));
  };
});
report("scattered-calls", "ajv", calls, (call) => call());
