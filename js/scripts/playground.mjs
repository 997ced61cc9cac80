// Builds the playground into site/, which any static server can host. `--serve` also serves it here.

import { existsSync, rmSync } from "node:fs";
import { inPackage, installTools } from "./run.mjs";

installTools();
if (!existsSync(inPackage("dist/index.js"))) await import("./build.mjs");
const esbuild = await import("esbuild");

rmSync(inPackage("site"), { recursive: true, force: true });
const context = await esbuild.context({
  entryPoints: ["index.html", "style.css", "page.ts", "worker.ts"].map((name) =>
    inPackage(`playground/${name}`),
  ),
  loader: { ".html": "copy" },
  outdir: inPackage("site"),
  bundle: true,
  // The package's own tsconfig.json would lead from dist/ back to its sources.
  tsconfig: inPackage("playground/tsconfig.json"),
  minify: true,
  format: "esm",
});
await context.rebuild();

if (process.argv.includes("--serve")) {
  const wanted = { host: "127.0.0.1", port: Number(process.env.PORT ?? 8643) };
  const { port } = await context.serve({ ...wanted, servedir: inPackage("site") });
  console.log(`The playground is at http://127.0.0.1:${port}`);
} else {
  await context.dispose();
}
