// Tests the package as a user gets it: packed, and installed outside the checkout.
// It takes the package from `npm run build`, and the command from TOOLWIRE or else builds that.

import { cpSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inPackage, npm, QUIET_INSTALL, run } from "./run.mjs";

await import("./playground.mjs");
if (!process.env.TOOLWIRE) run("cargo", "build", "--locked", "-p", "toolwire-cli");
process.env.TOOLWIRE ??= inPackage("../target/debug/toolwire");
process.env.CHECKOUT = inPackage("..");

const folder = mkdtempSync(join(tmpdir(), "toolwire-"));
try {
  cpSync(inPackage("test"), folder, { recursive: true });
  process.env.npm_config_pack_destination = folder;
  npm("pack", "--ignore-scripts", "--loglevel=warn");
  run(process.execPath, "scripts/pack-command.mjs", process.env.TOOLWIRE);
  const named = (end) =>
    readdirSync(folder)
      .filter((name) => name.endsWith(end))
      .map((name) => join(folder, name));
  npm(...QUIET_INSTALL, "--prefix", folder, ...named(".tgz"));
  const chosen =
    process.argv.length > 2
      ? process.argv.slice(2).flatMap((name) => named(`${name}.test.js`))
      : named(".test.js");
  run(process.execPath, "--test", "--test-reporter=spec", ...chosen);
} finally {
  rmSync(folder, { recursive: true });
}
