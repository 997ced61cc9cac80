// Drives the playground in real Chromium, which is on the PATH or in CHROMIUM.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import { after } from "node:test";
import { inCheckout, launchChromium, serve } from "./support.js";

const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
};
const browser = await launchChromium();
after(() => browser.close());

/** A blank page, and the playground's URL. The test fails on an error, or a request for anything else. */
export async function prepare(t, settings = {}) {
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
  return { page, url, faults };
}

export async function open(t, settings = {}, fragment = "") {
  const { page, url } = await prepare(t, settings);
  await page.goto(`${url}/${fragment}`);
  return settled(page);
}

export async function settled(page) {
  await page.waitForSelector("main[aria-busy=false]");
  return page;
}

export async function paste(page, editor, text) {
  await page.evaluate((own) => navigator.clipboard.writeText(own), text);
  await page.locator(`#${editor} .cm-content`).focus();
  await page.keyboard.press("ControlOrMeta+a");
  await page.keyboard.press("ControlOrMeta+v");
  await settled(page);
}

export const shown = (page, selector) => page.locator(selector).innerText();

export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

/** Saves how the page looks, if SCREENSHOTS names a folder. */
export async function screenshot(page, name) {
  if (process.env.SCREENSHOTS)
    await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
}
