// The manual's examples pass the type checker, and run against the stand-in.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { promisify } from "node:util";
import { compile, targets } from "toolwire";
import { provider } from "./provider.js";
import { inCheckout, SCHEMA, WIRE } from "./support.js";

const run = (command, words, env) =>
  promisify(execFile)(command, words, { cwd: import.meta.dirname, env });

/** A program that passes only if the declarations of every target and API fit their type. */
function declarationsAsProgram() {
  const tools = [
    { name: "weather", description: "Tells it.", inputSchema: SCHEMA },
    { name: "clock" },
  ];
  const others = ["gemini-interactions", "mcp", "copilot"].map((api) => ({
    name: "portable",
    api,
  }));
  const lines = [...targets(), ...others].map(
    ({ name, api }) => `(${compile(tools, name, { api }).json}) satisfies Declarations<"${api}">;`,
  );
  return ['import type { Declarations } from "toolwire";', ...lines].join("\n");
}

test("the manual's examples, and the types", async (t) => {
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
  writeFileSync(`${import.meta.dirname}/declarations.ts`, declarationsAsProgram());
  const files = ["types", "declarations", ...examples].map((name) => `${name}.ts`);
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
