// Packs the native command for one platform: `pack-command.mjs [BINARY [OS CPU]]`.
// Without a binary it builds one for this machine.

import { chmodSync, copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { inPackage, npm, run } from "./run.mjs";

const [given, os = process.platform, cpu = process.arch] = process.argv.slice(2);
const file = os === "win32" ? "toolwire.exe" : "toolwire";
if (!given) run("cargo", "build", "--release", "--locked", "-p", "toolwire-cli");
const binary = given
  ? resolve(process.env.INIT_CWD ?? "", given)
  : inPackage(`../target/release/${file}`);

const { version, license } = JSON.parse(readFileSync(inPackage("package.json"), "utf8"));
const description = `The toolwire command for ${os} on ${cpu}. Install toolwire itself.`;
const manifest = {
  name: `@toolwire/cli-${os}-${cpu}`,
  version,
  description,
  license,
  os: [os],
  cpu: [cpu],
};

const folder = mkdtempSync(join(tmpdir(), "toolwire-"));
try {
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest, null, 2));
  copyFileSync(inPackage("LICENSE"), join(folder, "LICENSE"));
  copyFileSync(binary, join(folder, file));
  chmodSync(join(folder, file), 0o755);
  npm("pack", "--loglevel=warn", folder);
} finally {
  rmSync(folder, { recursive: true });
}
