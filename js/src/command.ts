#!/usr/bin/env node
// `npx toolwire`: runs the native command, which npm has installed in a package for this platform.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";

const own = `@toolwire/cli-${process.platform}-${process.arch}`;

function fail(cause: string): never {
  console.error(`error[no-binary]: ${cause}`);
  process.exit(2);
}

function binary(): string {
  try {
    const file = process.platform === "win32" ? "toolwire.exe" : "toolwire";
    return createRequire(import.meta.url).resolve(`${own}/${file}`);
  } catch {
    return fail(
      `${own} is not installed. Install toolwire with its optional dependencies, or build the command with cargo.`,
    );
  }
}

const child = spawn(binary(), process.argv.slice(2), { stdio: "inherit" });
// An MCP client ends this process, and means the proxy and the server behind it.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
  process.on(signal, () => child.kill(signal));
}
child.on("error", (error) => fail(`the command in ${own} does not start: ${error.message}`));
child.on("exit", (status, signal) =>
  process.exit(status ?? 128 + (signal ? constants.signals[signal] : 0)),
);
