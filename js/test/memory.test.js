// Nothing is freed by hand, and nothing leaves the module unusable.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { check, compile, compileOutput, compileSchema } from "toolwire";
import { chat } from "./provider.js";

test("a loop that never yields stays in bounds, and what it pushed out still works", () => {
  const tools = compile([{ name: "weather", parameters: "city" }], "openai", {
    api: "openai-chat",
  });
  const [partial, stream, events] = [
    tools.partial("weather").push('{"city": "Os'),
    tools.stream(),
    chat('{"city": "Oslo"}')[1],
  ];
  stream.push(events.slice(0, 2));
  const large = JSON.stringify({ description: "a".repeat(1_000_000), properties: {} });
  const before = process.memoryUsage().rss;
  for (let round = 0; round < 1000; round++) compileSchema(large, "openai");
  assert.ok(process.memoryUsage().rss - before < 400e6);
  stream.push(events.slice(2));
  assert.deepEqual(
    [partial.push("lo").value, tools.decode(stream.finish().calls[0]).arguments],
    [{ city: "Oslo" }, { city: "Oslo" }],
  );
});

test("bad input is refused, however often it comes", () => {
  const kept = compileSchema("n int", "openai");
  const circle = { name: "a", tools: [] };
  circle.tools.push(circle);
  const sources = [
    "[".repeat(100_000),
    circle,
    undefined,
    null,
    7,
    "",
    "\ud800{",
    new Uint8Array(1),
    () => {},
    Symbol(),
  ];
  for (let round = 0; round < 200; round++) {
    for (const source of sources) {
      for (const use of [compile, compileOutput, check, kept.decode.bind(kept)]) {
        assert.throws(
          () => use(source, "openai"),
          { name: "ToolwireError" },
          `${use.name} of ${typeof source}`,
        );
      }
    }
  }
  assert.deepEqual(kept.decode('{"n": 1}'), { n: 1 });
});

test("the module starts anew after it has run out of memory", () => {
  const program = `
    import { compileSchema } from "toolwire";
    const kept = compileSchema("n? any", "openai");
    try { kept.decode('{"n": [' + "[1],".repeat(900_000) + "1]}"); } catch (error) { console.log(error.message); }
    console.log(JSON.stringify(kept.decode('{"n": 1}')));`;
  const words = ["--wasm-max-mem-pages=400", "--input-type=module", "-e", program];
  const { stdout, stderr } = spawnSync(process.execPath, words, {
    cwd: import.meta.dirname,
    encoding: "utf8",
  });
  assert.equal(stdout, 'the WebAssembly module ran out of memory or of stack\n{"n":1}\n', stderr);
});
