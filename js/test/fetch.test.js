import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { createFetch } from "toolwire";
import { chat, framed } from "./provider.js";
import { inCheckout, MEANT, SCHEMA, serve, WIRE } from "./support.js";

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

test("a body that brings its own content type keeps it, on a path that ends like a model's", async (t) => {
  const url = await serve(t, (request, response) => {
    request.resume().on("end", () => response.end(request.headers["content-type"]));
  });
  const form = new FormData();
  form.set("text", "Hello.");
  const bodies = {
    "multipart/form-data": form,
    "application/x-www-form-urlencoded": new URLSearchParams({ text: "Hello." }),
    "text/csv": new Blob(["a,b"], { type: "text/csv" }),
  };
  for (const [type, body] of Object.entries(bodies)) {
    const response = await createFetch(undefined, { onReport() {} })(
      `${url}/v3/example.org/messages`,
      { method: "POST", body },
    );
    assert.equal((await response.text()).split(";")[0], type);
  }
  const [fetch, sent] = over([calling(WIRE)]);
  await fetch(URL, {
    method: "POST",
    body: new Blob([asking().body], { type: "application/json" }),
  });
  assert.equal(sent[0].headers.get("content-type"), "application/json");
});

test("a request that needs no change is handed on as it was given, even if it is signed", async () => {
  const body = JSON.stringify({ messages: [{ role: "user", content: [{ text: "Hello." }] }] });
  const init = {
    method: "POST",
    headers: { Authorization: "AWS4-HMAC-SHA256 Credential=dummy" },
    body,
  };
  const [url, answer, sent] = ["http://127.0.0.1/model/m/converse", Response.json({}), []];
  const fetch = createFetch(undefined, { fetch: async (...given) => sent.push(given) && answer });
  for (const given of [
    [url, init],
    [new Request(url, init), undefined],
    ["/relative/messages", init],
  ]) {
    assert.equal(await fetch(...given), answer);
    assert.ok(sent.at(-1).every((part, at) => part === given[at]));
  }
  assert.equal(await sent[1][0].text(), body);
  await fetch(url, { ...init, body: new Response(body).body, duplex: "half" });
  assert.equal(await new Request(...sent.at(-1)).text(), body);
});

test("an abort is reported once, though nobody reads the stream", async () => {
  const [controller, lines] = [new AbortController(), []];
  const pull = (stream) => stream.enqueue(Buffer.from(framed(chat()[1][0])));
  const [fetch] = over([new Response(new ReadableStream({ pull }))], {
    onReport: (line) => lines.push(line),
  });
  const response = await fetch(URL, { ...asking({ stream: true }), signal: controller.signal });
  await new Promise(setImmediate);
  controller.abort();
  assert.equal(lines.length, 1);
  await assert.rejects(response.text(), { name: "AbortError" });
  assert.equal(lines.length, 1);
});

test("a report has the fields that its type names", async () => {
  let fields;
  const [fetch] = over([calling(WIRE)], {
    onReport: (_, report) => {
      fields = Object.keys(report);
    },
  });
  await fetch(URL, asking());
  const types = readFileSync(inCheckout("js/src/report.ts"), "utf8").split("type Report")[1];
  assert.deepEqual(fields.sort(), types.match(/(?<=^ {2})\w+(?=:)/gm).sort());
});
