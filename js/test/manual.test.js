// The manual's examples pass the type checker, and run against the stand-in.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { promisify } from "node:util";
import { provider } from "./provider.js";
import { inCheckout, WIRE } from "./support.js";

const run = (command, words, env) =>
  promisify(execFile)(command, words, { cwd: import.meta.dirname, env });

test("the manual's examples and types.ts", async (t) => {
  const pages = ["js/README.md", "docs/javascript.md"].map((page) =>
    readFileSync(inCheckout(page), "utf8"),
  );
  const examples = [...pages.join("").matchAll(/```ts\n(.*?)```/gs)].map(([, code], at) => {
    writeFileSync(`${import.meta.dirname}/example-${at}.ts`, code);
    return `example-${at}`;
  });
  assert.ok(examples.length > 3);
  const options = [
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    "--types",
    "node",
    "--skipLibCheck",
  ];
  const files = ["types", ...examples].map((name) => `${name}.ts`);
  await run("node_modules/.bin/tsc", [...options, ...files]).catch(({ stdout }) =>
    assert.fail(stdout),
  );

  const { url } = await provider(t, JSON.stringify(WIRE));
  const env = {
    OPENAI_BASE_URL: url,
    ANTHROPIC_BASE_URL: url,
    OPENAI_API_KEY: "none",
    ANTHROPIC_API_KEY: "none",
  };
  for (const name of examples) await run(process.execPath, [`${name}.js`], env);
});
