// Builds the package in dist/: the WebAssembly module, its bindings, and the TypeScript.

import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { gzipSync } from "node:zlib";
import { asScript } from "./embed.mjs";
import { inPackage, installTools, npm, run } from "./run.mjs";

const TARGET = "wasm32-unknown-unknown";
const built = process.env.CARGO_TARGET_DIR ?? inPackage("../target");

const answer = (command, ...words) => spawnSync(command, words, { encoding: "utf8" });
const hasTarget = () =>
  existsSync(answer("rustc", "--print", "target-libdir", "--target", TARGET).stdout?.trim() ?? "");

/** Where rustup cannot add the target, conda-forge has a toolchain with it, and `wasm-opt` too. */
function findToolchain() {
  const folder = join(built, "wasm-tools");
  if (!existsSync(join(folder, "bin/rustc"))) {
    if (hasTarget() || answer("rustup", "target", "add", TARGET).status === 0) return;
    if (answer("micromamba", "--version").status !== 0) {
      throw new Error(
        `Rust lacks the target ${TARGET}. Add it with rustup, or install micromamba.`,
      );
    }
    const packages = ["rust=1.96.0", `rust-std-${TARGET}=1.96.0`, "binaryen=121"];
    run("micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", ...packages);
  }
  process.env.PATH = join(folder, "bin") + delimiter + process.env.PATH;
}

/** Asks the module for the targets, so that their names and APIs are written in one place. */
async function writeTargetTypes(module) {
  const core = await import("../dist/core.js");
  core.initSync({ module });
  const rows = JSON.parse(core.targets()).map(({ name, api }) => `  "${name}": "${api}";\n`);
  const types = `/** Each built-in target, with its usual API. */\nexport interface UsualApis {\n${rows.join("")}}\n`;
  writeFileSync(inPackage("dist/targets.d.ts"), types);
}

installTools();
findToolchain();
rmSync(inPackage("dist"), { recursive: true, force: true });

// Another toolchain would make the usual builds stale, so these have a folder of their own.
const own = ["--locked", "--target-dir", join(built, "js")];
// A little inlining makes the module half again as fast, and 4% larger.
const inlining = `target.${TARGET}.rustflags=["-Cllvm-args=--inline-threshold=35"]`;
run(
  "cargo",
  "build",
  ...own,
  "--config",
  inlining,
  "-p",
  "toolwire-wasm",
  "--profile",
  "wasm",
  "--target",
  TARGET,
);
const module = join(built, "js", TARGET, "wasm/toolwire_wasm.wasm");
run("cargo", "run", "-q", ...own, "--manifest-path", "bindgen/Cargo.toml", "--", module, "dist");
rmSync(inPackage("dist/core_bg.wasm.d.ts"));

const wasm = "dist/core_bg.wasm";
if (answer("wasm-opt", "--version").status === 0) {
  const features = ["bulk-memory", "nontrapping-float-to-int", "reference-types", "multivalue"];
  run("wasm-opt", "-Oz", ...features.map((name) => `--enable-${name}`), wasm, "-o", wasm);
} else {
  console.error("The module stays larger than it need be, since binaryen's wasm-opt is missing.");
}
const bytes = readFileSync(inPackage(wasm));
writeFileSync(inPackage("dist/core_bg.js"), asScript(bytes));
await writeTargetTypes(bytes);
npm("exec", "--", "tsc", "-p", ".");
console.error(
  `Built a module of ${bytes.length} bytes, and ${gzipSync(bytes, { level: 9 }).length} gzipped.`,
);
