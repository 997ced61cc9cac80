// The playground in real Chromium, which is on the PATH or in CHROMIUM. With SCREENSHOTS set to a
// folder, it also saves how the page looks.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";
import { inCheckout, SCHEMA, serve } from "./support.js";

const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".wasm": "application/wasm",
};
const executablePath =
  process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
after(() => browser.close());

/** Opens the page, and fails the test if it has an error or asks for anything but its own files. */
async function open(t, settings = {}, fragment = "") {
  const url = await serve(t, async (request, response) => {
    const file = request.url === "/" ? "/index.html" : request.url;
    const body = await readFile(inCheckout(`js/site${file}`)).catch(() => null);
    response.writeHead(body ? 200 : 404, { "content-type": TYPES[extname(file)] }).end(body);
  });
  const context = await browser.newContext({
    viewport: { width: 1360, height: 860 },
    permissions: ["clipboard-read", "clipboard-write"],
    ...settings,
  });
  const [page, faults] = [await context.newPage(), []];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  context.on(
    "request",
    (request) =>
      /^http:\/\/127\.0\.0\.1:\d+\/[\w.]*(#|$)/.test(request.url()) || faults.push(request.url()),
  );
  t.after(() => context.close().then(() => assert.deepEqual(faults, [])));
  await page.goto(`${url}/${fragment}`);
  return settled(page);
}

async function settled(page) {
  await page.waitForSelector("main[aria-busy=false]");
  return page;
}

async function paste(page, editor, text) {
  await page.evaluate((own) => navigator.clipboard.writeText(own), text);
  await page.locator(`#${editor} .cm-content`).focus();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.press("ControlOrMeta+v");
  await settled(page);
}

const shown = (page, selector) => page.locator(selector).innerText();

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
  const phone = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };
  const backgrounds = new Set();
  for (const [name, size] of [
    ["desktop", {}],
    ["phone", phone],
  ]) {
    for (const colorScheme of ["light", "dark"]) {
      const page = await open(t, { ...size, colorScheme });
      assert.equal(
        await page.evaluate(() => document.documentElement.scrollWidth),
        page.viewportSize().width,
      );
      backgrounds.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
      if (process.env.SCREENSHOTS)
        await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}-${colorScheme}.png` });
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
