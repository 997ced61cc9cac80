// A recording in the playground.

import assert from "node:assert/strict";
import { appendFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { open, PHONE, screenshot, shown } from "./playground.js";
import { inCheckout } from "./support.js";

const FIXTURE = inCheckout("crates/toolwire-cli/tests/cli/fixtures/recording-v1.jsonl");
const LINES = readFileSync(FIXTURE, "utf8").trimEnd().split("\n");
const FIRST = JSON.parse(LINES[0]);

/** The first exchange, with other fields. */
const lineWith = (fields) => JSON.stringify({ ...FIRST, ...fields });

/** An exchange in which the client sent one body and the provider saw another. */
const sending = (body, seen, fields = {}) =>
  lineWith({
    request: { ...FIRST.request, body },
    attempts: [{ ...FIRST.attempts[0], body: seen }],
    changes: [],
    ...fields,
  });

async function read(page) {
  await page.waitForSelector("#recording[aria-busy=false]");
  return page;
}

/** Takes a file's path, or its lines. */
async function give(page, file) {
  const inMemory = () => ({
    name: "run.jsonl",
    mimeType: "text/plain",
    buffer: Buffer.from(file.join("\n")),
  });
  await page.setInputFiles("#file", Array.isArray(file) ? inMemory() : file);
  return read(page);
}

async function click(page, selector) {
  await page.click(selector);
  return read(page);
}

const row = (line) => `#exchanges button[value="${line}"]`;
const texts = (page, selector) => page.locator(selector).allTextContents();
const sideOf = async (page, side) => (await texts(page, `.cm-merge-${side} .cm-line`)).join("\n");
const selected = (page) => page.evaluate(() => String(getSelection()));

test("trouble stands out in the list, and a request's changes are marked and explained", async (t) => {
  const page = await give(await open(t), FIXTURE);
  assert.equal(await page.locator("#exchanges li").count(), LINES.length);
  const troubled = await texts(page, "#exchanges .has-error");
  assert.match(troubled[0], /status 400.*invalid_function_parameters/);
  assert.match(troubled[1], /1 withheld/);
  assert.match(await shown(page, row(1)), /1 repaired/);

  assert.ok((await texts(page, ".cm-merge-a .cm-changedText")).includes("sky.now"));
  assert.ok((await texts(page, ".cm-merge-b .cm-changedText")).includes("sky_now"));
  assert.match(await sideOf(page, "a"), /"units": \{map-as-entries/);
  assert.match(await shown(page, "#notes"), /map-as-entries.*became a list of keys and values/);
  await page.getByRole("button", { name: "sky.now /units" }).click();
  assert.equal(await selected(page), '"units": {');

  await page.check("#only-trouble");
  assert.equal(await (await read(page)).locator("#exchanges li").count(), troubled.length);
  assert.match(await shown(page, "#notes"), /points at the tool sky\.now/);
  assert.match(await sideOf(page, "a"), /Invalid schema for function/);
  assert.ok(await page.isVisible("#same"));

  await page.locator(row(2)).press("ArrowDown");
  assert.match(await shown(await read(page), "#notes"), /sky\.now: withheld.*truncated/);
});

test("a client that hung up is no trouble", async (t) => {
  const page = await give(await open(t), [lineWith({ error: "client-hung-up" })]);
  assert.match(await shown(page, row(1)), /hung up/);
  assert.deepEqual(await texts(page, "#exchanges .has-error"), []);
});

// `e2e/agents/run` makes this file.
test("a real agent's recording opens", { skip: !process.env.RECORDING }, async (t) => {
  const page = await give(await open(t), process.env.RECORDING);
  const count = readFileSync(process.env.RECORDING, "utf8").trimEnd().split("\n").length;
  assert.equal(await page.locator("#exchanges li").count(), count);
  for (let line = 1; line <= count; line++) {
    await click(await click(page, row(line)), "#request");
    assert.match(await shown(page, "#notes"), /translated/);
    assert.ok((await texts(page, ".cm-merge-b .cm-changedLine")).length > 0);
  }
  await screenshot(page, "real-agent");
});

test("a stream is compared by what its events say, in each attempt", async (t) => {
  const attempt = (answer) => ({ ...FIRST.attempts[0], answer });
  const line = lineWith({
    attempts: [
      attempt('{"n":0}\n{"n":1}\n'),
      attempt('event: x\r\ndata: {"n" :\r\ndata: 2}\r\n\r\ndata: [DONE]\r\n\r\n'),
    ],
    response: { headers: {}, body: 'event: x\ndata:{"n":2}\n\ndata: [DONE]\n\n' },
  });
  const page = await click(await give(await open(t), [line]), "#answer");
  assert.equal(await sideOf(page, "b"), 'event: x\n{\n"n": 2\n}\n[DONE]');
  assert.ok(await page.isVisible("#same"));
  await page.selectOption("#attempt", "0");
  assert.equal(await sideOf(await read(page), "b"), '{\n"n": 0\n}\n{\n"n": 1\n}');
});

test("a translated request has its fields in one order, and what was left out is marked", async (t) => {
  const system = Array.from({ length: 40 }, (_, at) => `Rule ${at}.`).join("\n");
  const turn = { role: "user", content: system.replaceAll("Rule", "Wish").repeat(2) };
  const line = sending(
    JSON.stringify({ messages: [turn], system, metadata: {}, model: "m" }),
    JSON.stringify({ model: "m", messages: [{ role: "system", content: system }, turn] }),
    { upstream_api: "openai-chat", left_out: ["metadata"] },
  );
  const page = await give(await open(t), [line]);
  assert.match(await sideOf(page, "a"), /^\{\n"metadata": \{\},left out\n"model": "m",\n"system"/);
  assert.doesNotMatch((await texts(page, ".cm-changedLine")).join(), /Rule 20|Wish 20/);
});

test("numbers keep their digits, and bytes that are not UTF-8 are shown", async (t) => {
  const body = (last) => `{"2":1.10,"1":1e400,"id":1234567890123456789012${last}}`;
  const broken = { base64: Buffer.from("caf\xC3", "latin1").toString("base64") };
  const page = await give(await open(t), [sending(body(3), body(4)), sending(broken, null)]);
  assert.equal(
    await sideOf(page, "a"),
    '{\n"2": 1.10,\n"1": 1e400,\n"id": 12345678901234567890123\n}',
  );
  assert.deepEqual(await texts(page, ".cm-merge-b .cm-changedText"), ["12345678901234567890124"]);
  assert.equal(await sideOf(await click(page, row(2)), "b"), "caf\uFFFD");
  assert.match(await shown(page, "#captions"), /not UTF-8/);
});

test("in a long request only what differs is marked, and a folded place can be reached", async (t) => {
  const system = Array.from({ length: 500 }, (_, at) => `Rule ${at}.`).join("\n");
  const tools = (dot) =>
    Array.from({ length: 400 }, (_, at) => ({
      name: `tool${dot}${at}`,
      description: `Does ${at}.`,
    }));
  const messages = Array.from({ length: 50 }, (_, at) => `turn ${at}`);
  const body = (dot) => JSON.stringify({ system, tools: tools(dot), messages });
  const changes = [{ code: "from-a-later-release", tool: null, path: "/messages/30" }];
  const page = await give(await open(t), [sending(body("."), body("_"), { changes })]);
  assert.match(
    await shown(page, ".cm-merge-a .cm-collapsedLines >> nth=0"),
    /49\d unchanged lines/,
  );
  for (const line of await texts(page, ".cm-merge-b .cm-changedLine"))
    assert.match(line, /^"name"/);
  await page.getByRole("button", { name: "/messages/30" }).click();
  for (const side of ["a", "b"])
    await page.locator(`.cm-merge-${side}`).getByText('"turn 30"').waitFor();
});

test("a recording stays text, in the browser, and out of the link", async (t) => {
  const page = await open(t);
  const before = page.url();
  const markup = "<img src=x onerror=alert(1)>";
  const everywhere = (key, value) => (typeof value === "string" && key !== "fate" ? markup : value);
  const mistyped = Object.fromEntries(
    Object.keys(FIRST).map((key) => [key, [null, 7, { toString: 1 }]]),
  );
  const requests = [];
  page
    .context()
    .on("request", (request) =>
      requests.push(`${request.method()} ${new URL(request.url()).pathname}`),
    );
  await give(page, [
    ...LINES.map((line) => JSON.stringify(JSON.parse(line), everywhere)),
    JSON.stringify({ ...mistyped, recording: 1 }),
  ]);
  for (const line of [LINES.length + 1, 2, 1]) {
    await click(page, row(line));
    for (const direction of ["#request", "#answer"]) {
      await click(page, direction);
      assert.equal(await page.locator("img:not(.cm-widgetBuffer), a").count(), 0);
      assert.equal(await shown(page, "#notice"), "");
    }
  }
  for (const part of ["#exchanges", "#facts", "#captions", "#merge", "#notes"])
    assert.ok((await shown(page, part)).includes(markup), part);
  assert.ok(await page.isHidden("#share"));

  await page.click("#close");
  await page.click("#share");
  await page.getByText("Copied").waitFor();
  assert.equal(page.url(), before);
  assert.deepEqual(
    requests.filter((request) => request !== "GET /worker.js"),
    [],
  );
  assert.equal(await page.evaluate(() => localStorage.length + sessionStorage.length), 0);
});

test("what cannot be shown is counted, or gets a message", async (t) => {
  const page = await open(t);
  const { recording, request, attempts, response, changes, ...logged } = FIRST;
  const cut = LINES[0].slice(0, 900);
  for (const [lines, exchanges, notice] of [
    [[`\uFEFF${LINES[0]}\r`, cut, "", LINES[1], cut], 2, /^Skipped 3 lines: 2 cut off, 1 blank\.$/],
    [[lineWith({ recording: 2 })], 0, /later version of the format/],
    [[LINES[0], lineWith({ recording: 2 })], 1, /^Skipped 1 line: 1 in a later version/],
    [[JSON.stringify(logged)], 0, /^This is a log/],
    [["{", '"tools": []', "}"], 0, /^This is not a recording/],
    [[], 0, /has no exchanges/],
  ]) {
    await give(page, lines);
    assert.match(await shown(page, "#notice"), notice);
    assert.equal(await page.locator("#exchanges li").count(), exchanges);
  }
});

test("a body is read from the file only when it is chosen", async (t) => {
  const folder = mkdtempSync(join(tmpdir(), "toolwire-"));
  t.after(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "long.jsonl");
  const long = (at) =>
    sending(JSON.stringify({ at, text: "é".repeat(at === 7 ? 3_000_000 : 10_000) }), null);
  writeFileSync(file, Array.from({ length: 350 }, (_, at) => `${long(at + 1)}\n`).join(""));
  const page = await give(await open(t), file);
  await page.getByRole("button", { name: "And 50 more" }).click();
  for (const line of [7, 350])
    assert.match(await sideOf(await click(page, row(line)), "a"), new RegExp(`"at": ${line},`));

  appendFileSync(file, `${LINES[0]}\n`);
  assert.match(await shown(await click(page, row(349)), "#notice"), /has changed\. Open it again/);
  assert.match(await shown(await give(page, file), "#count"), /^351 exchanges/);
});

test("a recording that is dropped on an editor opens, and is not pasted", async (t) => {
  const page = await open(t);
  const dataTransfer = await page.evaluateHandle((line) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([line], "run.jsonl"));
    return transfer;
  }, LINES[0]);
  await page.dispatchEvent("#source .cm-content", "drop", { dataTransfer });
  assert.match(await shown(await read(page), "#count"), /^1 exchange,/);
  await page.click("#close");
  assert.doesNotMatch(await shown(page, "#source"), /sky\.now/);
});

test("an exchange fits a desktop and a phone", async (t) => {
  for (const [name, settings] of [
    ["exchange", { viewport: { width: 1200, height: 760 } }],
    ["exchange-phone-dark", { ...PHONE, colorScheme: "dark" }],
  ]) {
    const page = await give(await open(t, settings), FIXTURE);
    assert.equal(
      await page.evaluate(() => document.documentElement.scrollWidth),
      page.viewportSize().width,
    );
    await page.getByRole("button", { name: "sky.now /units" }).click();
    await page.evaluate(() => {
      getSelection().removeAllRanges();
      document.activeElement.blur();
    });
    await screenshot(page, name);
  }
});
