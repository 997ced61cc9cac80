// `npx toolwire`, and that the package gives the command's bytes.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { compile } from "toolwire";
import { inCheckout, LISTS } from "./support.js";

const here = { cwd: import.meta.dirname, encoding: "utf8", maxBuffer: Infinity };

test("npx runs the command, with its output and its status", () => {
  const { status, stdout } = spawnSync(
    "npx",
    ["--no", "toolwire", "check", inCheckout("examples/server.json")],
    here,
  );
  assert.deepEqual([status, stdout.slice(0, 6)], [1, "error["]);
});

test("a signal to the launcher ends the command", async () => {
  const words = ["serve", "--upstream", "http://127.0.0.1:9", "--listen", "127.0.0.1:0"];
  const launcher = spawn("node_modules/.bin/toolwire", words, here);
  const url = /http\S+/.exec(await once(launcher.stderr, "data"))[0];
  assert.ok((await fetch(`${url}/_toolwire/health`)).ok);
  launcher.kill();
  await once(launcher, "close");
  await assert.rejects(fetch(`${url}/_toolwire/health`));
});

test("no package has a script that runs on install", () => {
  for (const name of ["toolwire", `@toolwire/cli-${process.platform}-${process.arch}`]) {
    const { scripts = {} } = JSON.parse(
      readFileSync(`${import.meta.dirname}/node_modules/${name}/package.json`),
    );
    assert.deepEqual(
      Object.keys(scripts).filter((key) => /install|prepare/.test(key)),
      [],
    );
  }
});

for (const target of [
  "openai-strict",
  "anthropic",
  "anthropic-strict",
  "gemini-openapi",
  "portable",
]) {
  test(`real servers' tools compile to the command's bytes for ${target}`, {
    skip: LISTS.length === 0,
  }, () => {
    let count = 0;
    for (const file of LISTS) {
      const [text, { stdout }] = [
        readFileSync(file, "utf8"),
        spawnSync(process.env.TOOLWIRE, ["compile", file, "-t", target], here),
      ];
      const tools = compile(text, target);
      assert.equal(`${tools.json}\n`, stdout, file);
      assert.equal(JSON.stringify(tools.declarations), JSON.stringify(JSON.parse(stdout)), file);
      assert.equal(
        JSON.stringify(compile(JSON.parse(text), target).declarations),
        JSON.stringify(tools.declarations),
        file,
      );
      count += tools.names.length;
    }
    assert.equal(count, 2018);
  });
}
