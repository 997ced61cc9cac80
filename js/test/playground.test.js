// The playground's four steps, from a source to a call.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, PHONE, paste, prepare, screenshot, settled, shown } from "./playground.js";
import { SCHEMA } from "./support.js";

test("it opens on an example that shows all four steps", async (t) => {
  const page = await open(t);
  assert.ok(
    (await page.locator("#source .cm-lintRange-error").allInnerTexts()).includes(
      '"additionalProperties"',
    ),
  );
  assert.match(await shown(page, "#targets .error"), /openai-strict/);
  assert.match(await shown(page, "#compiled"), /issues_update/);
  assert.match(await shown(page, "#changes"), /became a list of keys and values/);
  assert.match(
    await shown(page, "#outcome"),
    /\{"number":7,"labels":\{"team":"core"\}\}.*trailing-comma/s,
  );
});

test("each example has the outcome that it is there for", async (t) => {
  const page = await open(t);
  for (const label of (await page.locator("#example option").allInnerTexts()).slice(1, -1)) {
    await page.selectOption("#example", label);
    assert.match(
      await shown(await settled(page), "#outcome"),
      /wrong|cut off/.test(label) ? /^Refused/ : /^Valid/,
      label,
    );
  }
});

test("the link holds the state, and a damaged one says so", async (t) => {
  const page = await open(t);
  await paste(page, "source", "città, notti? int");
  await paste(page, "call", '{"città": "Oslo"}');
  await page.selectOption("#target", "gemini");
  const { hash } = new URL((await settled(page)).url());
  const again = await open(t, {}, hash);
  assert.deepEqual(
    [await again.inputValue("#target"), await shown(again, "#outcome pre")],
    ["gemini", '{"città":"Oslo"}'],
  );
  assert.match(await shown(await open(t, {}, hash.slice(0, -20)), "#status"), /damaged/);
});

test("pasted text stays text, and a fault is marked where it is", async (t) => {
  const page = await open(t);
  const markup = "<img src=x onerror=alert(1)>";
  await paste(
    page,
    "source",
    JSON.stringify({
      description: "😀😀",
      name: markup,
      inputSchema: { properties: { [markup]: { type: "integer" } } },
    }),
  );
  await paste(page, "call", JSON.stringify({ [markup]: markup }));
  assert.ok((await shown(page, "#outcome")).includes(markup));
  assert.equal(await page.locator("main img:not(.cm-widgetBuffer)").count(), 0);
  assert.equal(await page.locator("#source .cm-lintRange-error").first().innerText(), '"name"');

  await paste(page, "source", '{"name": "a",\n  "inputSchema": oops}');
  assert.match(await shown(page, "#findings"), /line 2/);
});

test("a list of 600 kB is worked on beside the page", async (t) => {
  const page = await open(t);
  const tools = Array.from({ length: 1500 }, (_, at) => ({
    name: `tool.${at}`,
    description: "Does it. ".repeat(25),
    inputSchema: SCHEMA,
  }));
  const text = JSON.stringify({ tools });
  assert.ok(text.length > 600_000);
  await paste(page, "source", text);
  assert.match(await shown(page, "#targets"), /openai · 1500/);
  assert.equal(page.workers().length, 1);
  assert.ok((await page.locator("#findings li, #changes li, .cm-line").count()) < 300);
});

test("it works by keyboard alone", async (t) => {
  const page = await open(t);
  const reached = new Set();
  for (let step = 0; step < 30; step++) {
    await page.keyboard.press("Tab");
    const focused = await page.evaluate(() => document.activeElement.closest("[id]")?.id);
    if (focused === "target" && !reached.has(focused)) {
      await page.keyboard.press("ArrowUp");
      await settled(page);
    }
    reached.add(focused);
  }
  assert.deepEqual(
    ["example", "source", "findings", "target", "compiled", "tool", "call"].filter(
      (id) => !reached.has(id),
    ),
    [],
  );
  assert.equal(await page.inputValue("#target"), "openai");
});

test("it fits a desktop and a phone, in light and dark", async (t) => {
  const backgrounds = new Set();
  for (const [name, size] of [
    ["desktop", {}],
    ["phone", PHONE],
  ]) {
    for (const colorScheme of ["light", "dark"]) {
      const page = await open(t, { ...size, colorScheme });
      assert.equal(
        await page.evaluate(() => document.documentElement.scrollWidth),
        page.viewportSize().width,
      );
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
      await screenshot(page, `${name}-${colorScheme}`);
    }
  }
  assert.equal(backgrounds.size, 2);
});

test("shorthand is marked too, and Back undoes the choice of an example", async (t) => {
  const page = await open(t);
  await page.selectOption("#example", "Shorthand");
  assert.ok(
    (await (await settled(page)).locator("#source .cm-lintRange-error").allInnerTexts()).includes(
      "nights",
    ),
  );
  await page.goBack();
  await page.getByText("Change an issue.").first().waitFor();
});

const marked = (page, severity = "error") =>
  page.locator(`#source .cm-lintRange-${severity}`).allInnerTexts();

const named = (name) => ({
  name,
  description: "Does it.",
  inputSchema: { type: "object", properties: { city: { type: "string" } } },
});

async function openWith(t, source, target) {
  const page = await open(t);
  await page.selectOption("#target", target);
  await paste(page, "source", source);
  return page;
}

test("each place has its own verdict and its detail", async (t) => {
  const tools = ["get-weather", "list-cities", "files.read"].map((name) =>
    JSON.stringify(named(name)),
  );
  const page = await openWith(t, `[${tools.join(",\n")}]`, "openai");
  const names = page.locator("#source .cm-lintRange", { hasText: '"name"' });
  const isRed = (marks) => marks.map((mark) => mark.matches(".cm-lintRange-error"));
  assert.deepEqual(await names.evaluateAll(isRed), [false, false, true]);

  const rows = await page
    .locator("#findings li", { hasText: "name is not allowed" })
    .allInnerTexts();
  assert.match(rows[0], /line 3 in files.read \("files.read" has '.'\)\s+Refused by openai,/);
  assert.doesNotMatch(
    rows.find((row) => row.includes("get-weather")),
    /openai/,
  );

  await names.first().hover();
  assert.match(
    await shown(page, ".cm-tooltip-lint"),
    /"get-weather" has '-'\. Refused by (?!.*openai)/,
  );
  await screenshot(page, "verdicts");
});

test("every finding in a list on one line is marked, and the list can be broken into lines", async (t) => {
  const tools = Array.from({ length: 3200 }, (_, at) => named(`😀.${at}`));
  const page = await openWith(t, JSON.stringify(tools), "openai");
  await page.locator("#source .cm-content").press("ControlOrMeta+End");
  const last = page.locator("#source .cm-lintRange-error").last();
  assert.equal(await last.innerText(), '"name"');
  await last.hover();
  assert.match(await shown(page, ".cm-tooltip-lint"), /😀\.3199/);
  // What makes typing lag is the amount of the line that is drawn.
  assert.ok((await shown(page, "#source .cm-line")).length < 10_000);
  await screenshot(page, "one-line");

  await page.mouse.move(0, 0);
  await page.click("#indent");
  assert.match(await shown(await settled(page), "#findings li >> nth=0"), /line 3 in 😀\.0/);
  assert.ok(await page.isHidden("#indent"));
});

test("the user's text comes back after an example, and undoing keeps a link's text", async (t) => {
  const page = await openWith(t, "town, nights? int", "gemini");
  await paste(page, "call", '{"town": "Oslo"}');
  const texts = (one) => one.locator("#source .cm-content, #call .cm-content").allInnerTexts();
  const [own, { hash }] = [await texts(page), new URL(page.url())];
  for (const label of ["Shorthand", "Recursion on Gemini", "Your own"]) {
    await page.selectOption("#example", label);
    await settled(page);
    if (label === "Shorthand") await paste(page, "call", "{}");
  }
  assert.deepEqual([await texts(page), await page.inputValue("#target")], [own, "gemini"]);

  const linked = await open(t, {}, hash);
  for (const editor of ["source", "call"])
    await linked.locator(`#${editor} .cm-content`).press("ControlOrMeta+z");
  assert.deepEqual(await texts(linked), own);
});

test("an old result fades until the new one is there, which can be copied", async (t) => {
  const page = await open(t);
  await page.evaluate(() => {
    const post = Worker.prototype.postMessage;
    const released = new Promise((resolve) => Object.assign(window, { release: resolve }));
    Worker.prototype.postMessage = function (message) {
      released.then(() => post.call(this, message));
    };
  });
  const hasOpacity = (wanted) =>
    ["compiled", "outcome", "changes"].every(
      (id) => getComputedStyle(document.getElementById(id)).opacity === wanted,
    );
  await page.selectOption("#target", "anthropic");
  await page.getByText("Working…").waitFor();
  await page.waitForFunction(hasOpacity, "0.35");
  assert.ok(await page.isDisabled("#copy"));

  await page.evaluate(() => window.release());
  await page.waitForFunction(hasOpacity, "1");
  await page.click("#copy");
  await page.getByText("Copied").waitFor();
  const [tool] = JSON.parse(await page.evaluate(() => navigator.clipboard.readText()));
  assert.deepEqual(tool.input_schema.required, ["number"]);
});

test("whatever is left out of a list can be opened", async (t) => {
  const tools = Array.from({ length: 70 }, (_, at) => JSON.stringify(named(`tool.${at}`)));
  const page = await openWith(t, `[${tools.join(",\n")}]`, "openai");
  const [finding, change] = ["#findings", "#changes"].map((list) =>
    page.locator(`${list} li`).first(),
  );
  for (const row of [finding, change]) {
    const more = row.getByRole("button", { name: /^and \d+ more$/ });
    while (await more.count()) await more.first().click();
    assert.match(await row.innerText(), /tool\.69/);
  }
  assert.match(await finding.innerText(), /portable/);
  await finding.getByRole("button", { name: "line 70" }).click();
  assert.equal(await page.evaluate(() => String(getSelection())), '"name"');
});

test("a failed download is told from a browser without WebAssembly", async (t) => {
  const { page, url, faults } = await prepare(t);
  const says = (words) => page.locator("#status", { hasText: words }).waitFor();
  await page.route("**/worker.js", (route) => route.abort());
  await page.goto(url);
  await says("could not be downloaded");
  assert.doesNotMatch(await shown(page, "#status"), /browser/);

  await page.unrouteAll();
  await page.addInitScript(() => delete window.WebAssembly);
  await page.goto(url);
  await says("this browser lacks");
  faults.length = 0;
});

test("marks stand right after a byte order mark", async (t) => {
  const page = await openWith(t, `\uFEFF${JSON.stringify(named("a.b"))}`, "openai");
  assert.deepEqual(await marked(page), ['"name"']);
  await paste(page, "source", "\uFEFFname, age itn");
  assert.deepEqual(await marked(page), ["i"]);
});

test("marks in shorthand stand on the field, and not on an earlier word like it", async (t) => {
  const page = await openWith(t, "a", "openai-strict");
  const withMarks = () =>
    page.locator("#source .cm-line").evaluateAll((lines) => {
      const copies = lines.map((line) => line.cloneNode(true));
      for (const mark of copies.flatMap((line) => [
        ...line.querySelectorAll(".cm-lintRange-error"),
      ]))
        mark.replaceWith(`«${mark.textContent}»`);
      return copies.map((line) => line.textContent).join("\n");
    });
  for (const expected of [
    "city: where the nights are, «nights»? int",
    "guest «{»name, age int}, «name»?, «a/b» int?",
    "pick «{»«k»?}|«{»j, «k»? int}, stops «[»town: a [big] one, «k»?]",
    "# nights\ncity: one, nights? two\nsize «{»\n  w int the {nights}\n  «h»? int\n}\n«nights»? int",
    `note: ${"long ".repeat(1100)}, «late»?`,
  ]) {
    await paste(page, "source", expected.replace(/[«»]/g, ""));
    assert.equal(await withMarks(), expected);
  }
});

test("the opening example's call is valid on every target", async (t) => {
  const page = await open(t);
  for (const target of await page.locator("#target option").allInnerTexts()) {
    await page.selectOption("#target", target);
    assert.match(await shown(await settled(page), "#outcome"), /^Valid/, target);
  }
});

test("a call that only fits the target it was written for says so, and can be rewritten", async (t) => {
  const page = await openWith(t, "a/b int", "anthropic");
  await paste(page, "call", '{"a_b": 12345678901234567890}');
  await page.selectOption("#target", "openai");
  assert.match(
    await shown(await settled(page), "#outcome"),
    /fits the form that anthropic is sent/,
  );
  await screenshot(page, "another-target");
  await page.getByRole("button", { name: "Rewrite it for openai" }).click();
  assert.match(await shown(await settled(page), "#outcome"), /^Valid/);
  assert.equal(await shown(page, "#call"), '{"a/b":12345678901234567890}');

  await paste(page, "call", "{}");
  await page.selectOption("#target", "anthropic");
  assert.match(await shown(await settled(page), "#outcome"), /^Refused/);
});
