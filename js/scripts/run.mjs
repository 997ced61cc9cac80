// What the scripts share.

import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

export const inPackage = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** Its output goes to standard error, since `npm pack` prints its result on standard output. */
export function run(command, ...words) {
  // These settings of the `npm pack` around this script are not meant for the commands in it.
  const env = { ...process.env, npm_config_dry_run: "false", npm_config_json: "false" };
  execFileSync(command, words, { cwd: inPackage(""), env, stdio: ["ignore", 2, 2] });
}

/** On Windows `npm` is no program, so the script that npm itself names is run. */
export function npm(...words) {
  const script = process.env.npm_execpath;
  return script ? run(process.execPath, script, ...words) : run("npm", ...words);
}

export const QUIET_INSTALL = [
  "install",
  "--no-package-lock",
  "--no-audit",
  "--no-fund",
  "--ignore-scripts",
];

export function installTools() {
  if (!existsSync(inPackage("node_modules/typescript"))) npm(...QUIET_INSTALL, "--include=dev");
}
