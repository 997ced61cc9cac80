import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { createFetch } from "toolwire";
import { chat, framed } from "./provider.js";
import { MEANT, SCHEMA, serve, WIRE } from "./support.js";

const URL = "https://api.groq.com/openai/v1/chat/completions";
const tools = [{ type: "function", function: { name: "weather", parameters: SCHEMA } }];
const asking = (more) => ({
  method: "POST",
  body: JSON.stringify({ model: "m", messages: [], tools, ...more }),
});
const calling = (value) => Response.json(chat(JSON.stringify(value))[0]);
const argumentsOf = async (response) =>
  JSON.parse((await response.json()).choices[0].message.tool_calls[0].function.arguments);

/** A `fetch` over one that gives these answers, and what that one is sent. */
function over(answers, options, target = "openai-strict") {
  const sent = [];
  const fetch = async (...request) => {
    sent.push(new Request(...request));
    const answer = answers.shift();
    if (answer instanceof Error) throw answer;
    return answer;
  };
  return [createFetch(target ?? undefined, { fetch, ...options }), sent];
}

test("a Request is taken, and a compressed answer restored", async (t) => {
  const url = await serve(t, (request, response) => {
    response.writeHead(200, { "content-encoding": "gzip", "x-key": request.headers.authorization });
    response.end(gzipSync(JSON.stringify(chat(JSON.stringify(WIRE))[0])));
  });
  const request = new Request(`${url}/chat/completions`, {
    ...asking(),
    headers: { authorization: "k" },
  });
  const response = await createFetch("openai-strict")(request);
  assert.deepEqual(
    [response.headers.get("x-key"), response.headers.has("content-encoding"), response.url],
    ["k", false, request.url],
  );
  assert.deepEqual(await argumentsOf(response), MEANT);
});

test("an error, any other path and a network's failure pass as they are", async () => {
  const answers = [
    new Response("slow", { status: 429 }),
    new Response("{}"),
    new TypeError("down"),
  ];
  const [fetch, sent] = over([...answers]);
  assert.equal(await fetch(URL, asking()), answers[0]);
  assert.equal(await fetch("https://example.org/v1/embeddings", asking()), answers[1]);
  assert.deepEqual((await sent[1].json()).tools, tools);
  await assert.rejects(fetch(URL, asking()), answers[2]);
});

test("a wrong call is asked for again, and stands if that fails", async () => {
  const [fetch, sent] = over(
    [
      calling({ units: [] }),
      calling(WIRE),
      calling({ units: [] }),
      new Response("", { status: 500 }),
    ],
    { retries: 1 },
  );
  assert.deepEqual(
    await argumentsOf(await fetch(URL, { ...asking(), headers: { "idempotency-key": "1" } })),
    MEANT,
  );
  assert.deepEqual(
    sent.map(({ headers }) => headers.has("idempotency-key")),
    [true, false],
  );
  assert.deepEqual(await argumentsOf(await fetch(URL, asking())), { units: {} });
});

test("what cannot be done is an error in the API's form", async () => {
  const [fetch] = over([calling(WIRE)], { maxHeldBytes: 10 });
  assert.equal((await fetch(URL, asking())).status, 413);
  const signed = await fetch(URL, {
    ...asking(),
    headers: { authorization: "AWS4-HMAC-SHA256 x" },
  });
  assert.match((await signed.json()).error.message, /SigV4/);
  assert.throws(() => createFetch("openai", { retry: 1 }), { code: "invalid-options" });
});

test("the host chooses a target, and each request is reported", async () => {
  const lines = [];
  const [fetch] = over([calling(MEANT)], { onReport: (line) => lines.push(line) }, null);
  await fetch(URL, asking());
  assert.deepEqual(lines, ["openai-chat for groq: 1 tool; call weather: valid"]);
});

for (const how of ["cancel", "abort"]) {
  test(`text comes at once, and the ${how} of a stream hangs up`, async (t) => {
    let closed;
    const url = await serve(t, (_, response) => {
      closed = once(response, "close");
      response.writeHead(200, { "content-type": "text/event-stream" }).write(framed(chat()[1][0]));
    });
    const controller = new AbortController();
    const response = await createFetch("openai")(`${url}/chat/completions`, {
      ...asking({ stream: true }),
      signal: controller.signal,
    });
    const reader = response.body.getReader();
    assert.match(Buffer.from((await reader.read()).value).toString(), /Take a coat/);
    if (how === "cancel") await reader.cancel();
    else
      await assert.rejects(Promise.all([reader.read(), controller.abort()]), {
        name: "AbortError",
      });
    await closed;
  });
}

test("an abort during a retry is the caller's, whatever its reason", async () => {
  const [controller, reason] = [new AbortController(), new Error("the user left")];
  let count = 0;
  const fetch = async () => {
    if (count++ === 0) return calling({ units: [] });
    controller.abort(reason);
    throw reason;
  };
  await assert.rejects(
    createFetch("openai-strict", { fetch, retries: 1 })(URL, {
      ...asking(),
      signal: controller.signal,
    }),
    reason,
  );
});

test("it can replace the global fetch", async (t) => {
  const url = await serve(t, (_, response) => response.end("ok"));
  t.mock.method(globalThis, "fetch", createFetch("openai"));
  assert.equal(await (await fetch(url)).text(), "ok");
});
